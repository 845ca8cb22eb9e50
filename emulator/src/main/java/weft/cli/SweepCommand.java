package weft.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;
import weft.cli.shared.ColumnsOption;
import weft.cli.shared.PoolOptions;
import weft.cli.shared.ScenarioOptions;
import weft.cli.shared.Terminal;
import weft.experiment.run.ScenarioPool;
import weft.experiment.sweep.Axis;
import weft.experiment.sweep.DesignTable;
import weft.experiment.sweep.Designs;
import weft.experiment.sweep.Sweep;
import weft.input.BadInputException;
import weft.output.report.DraftFolder;
import weft.output.text.Json;

/** {@code weft sweep}. */
@Command(
    name = "sweep",
    description =
        "Runs every combination of some settings, and gives a table, a CSV file and a plot.",
    sortOptions = false)
final class SweepCommand implements Callable<Integer> {

  @ParentCommand private Weft parent = new Weft(hook -> {});

  @Mixin private ScenarioOptions scenarioOptions = new ScenarioOptions();

  @Option(
      names = "--vary",
      paramLabel = "KEY=A,B,C",
      description = "The values that a key takes. Repeatable.")
  private List<String> axes = new ArrayList<>();

  @Option(
      names = "--seeds",
      paramLabel = "N",
      description = "Runs each combination on N seeds, and gives the mean with its 95%% interval.")
  private int seeds = 1;

  @Option(
      names = "--worst",
      paramLabel = "TIER",
      description = "Also finds each combination's worst single failure in this tier. Repeatable.")
  private List<String> worstTiers = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description =
          "Keeps the runs here, and resumes from those that it has (default: NAME-sweep).")
  private @Nullable Path out;

  @Option(
      names = "--jobs",
      paramLabel = "N",
      description = "Runs at once (default: the cores of all JVMs, as memory allows).")
  private int jobs = Axis.MOST_RUNS;

  @Mixin private PoolOptions poolOptions = new PoolOptions();

  @Mixin private ColumnsOption columns = new ColumnsOption();

  @Option(names = "--json", description = "Prints the rows as JSON, each with its result.")
  private boolean json;

  @Override
  public Integer call() {
    Terminal.requireRange("--jobs", jobs, 1, Axis.MOST_RUNS);
    Terminal.requireRange("--seeds", seeds, 1, Axis.MOST_RUNS);
    if (axes.isEmpty() && seeds == 1) {
      throw new BadInputException(
          "weft sweep", "there is nothing to sweep; add --vary KEY=A,B or --seeds N");
    }
    Sweep sweep =
        new Sweep(scenarioOptions::read, axes, seeds, worstTiers, poolOptions.work()::requireFit);
    sweep.warnings().forEach(Terminal::warn);
    Path where = out == null ? Path.of(scenarioOptions.stem() + "-sweep") : out;
    parent.onCtrlC(DraftFolder::finishAll);
    try (ScenarioPool pool = poolOptions.open(jobs)) {
      Designs designs = sweep.run(where, pool, columns.fields(), Terminal::warn);
      Terminal.print(json ? Json.of(designs.rows()) : new DesignTable(designs).byRows());
      Terminal.log(sweep.describeWork() + "; sweep.csv, sweep.svg and the runs are in " + where);
      return designs.rows().runs().stream()
          .map(Designs.Row::result)
          .filter(Objects::nonNull)
          .mapToInt(result -> Weft.exitStatus(result.status()))
          .max()
          .orElse(Weft.COMPLETED);
    }
  }
}
