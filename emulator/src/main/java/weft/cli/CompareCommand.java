package weft.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.cli.shared.ColumnsOption;
import weft.cli.shared.NewFile;
import weft.experiment.sweep.Design;
import weft.experiment.sweep.DesignCsv;
import weft.experiment.sweep.DesignPlot;
import weft.experiment.sweep.DesignTable;
import weft.experiment.sweep.Designs;
import weft.output.text.Json;

/** {@code weft compare}. */
@Command(
    name = "compare",
    description = "Sets run folders side by side, with what differed in their scenarios.",
    sortOptions = false)
final class CompareCommand implements Runnable {
  @Parameters(
      arity = "2..*",
      paramLabel = "RUN",
      description = "Folders that weft run --out wrote.")
  private List<Path> runs = new ArrayList<>();

  @Option(
      names = "--csv",
      paramLabel = "FILE",
      description = "Writes the table into a new file too.")
  private @Nullable Path csv;

  @Option(
      names = "--svg",
      paramLabel = "FILE",
      description = "Plots the times and the Pareto fronts into a new file.")
  private @Nullable Path svg;

  @Mixin private ColumnsOption columns = new ColumnsOption();

  @Option(names = "--json", description = "Prints the runs as JSON, each with its result.")
  private boolean json;

  @Override
  public void run() {
    Optional<NewFile> table = Optional.ofNullable(csv).map(path -> new NewFile("--csv", path));
    Optional<NewFile> plot = Optional.ofNullable(svg).map(path -> new NewFile("--svg", path));
    Designs designs = Designs.differing(runs.stream().map(Design::read).toList(), columns.fields());
    System.out.print(json ? Json.of(designs.rows()) : new DesignTable(designs).byColumns());
    table.ifPresent(file -> file.write(new DesignCsv(designs).text()));
    plot.ifPresent(file -> file.write(new DesignPlot(designs).svg(Design::run)));
  }
}
