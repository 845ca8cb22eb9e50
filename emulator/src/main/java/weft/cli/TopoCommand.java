package weft.cli;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.cli.shared.NewFile;
import weft.cli.shared.ScenarioOptions;
import weft.input.Words;
import weft.output.drawing.ClusterDrawing;
import weft.output.text.BillOfMaterials;
import weft.output.text.Datasheet;
import weft.output.text.Json;
import weft.scenario.spec.ClusterSpec;

/** {@code weft topo}. */
@Command(
    name = "topo",
    description =
        "Counts a scenario's devices and links, with bisection, diameter, power and cost.")
final class TopoCommand implements Runnable {
  @Mixin private ScenarioOptions scenario = new ScenarioOptions();

  @Option(names = "--json", description = "Prints the figures as JSON.")
  private boolean json;

  @Option(names = "--svg", paramLabel = "FILE", description = "Draws the cluster into a new file.")
  private @Nullable Path svg;

  @Option(
      names = "--bom",
      paramLabel = "FILE",
      description = "Lists the parts, with their counts and prices, in a new CSV file.")
  private @Nullable Path bom;

  @Override
  public void run() {
    Optional<NewFile> parts = Optional.ofNullable(bom).map(path -> new NewFile("--bom", path));
    Optional<NewFile> file = Optional.ofNullable(svg).map(path -> new NewFile("--svg", path));
    ClusterSpec cluster = scenario.readCluster();
    Datasheet sheet = Datasheet.of(cluster);
    System.out.print(json ? Json.of(sheet) : sheet.text(cluster));
    parts.ifPresent(table -> table.write(BillOfMaterials.csvOf(cluster)));
    file.ifPresent(
        picture ->
            picture.write(
                ClusterDrawing.of(
                    cluster.withFrontEnd().topology(),
                    cluster.preset() + ": " + Words.count(sheet.gpus()) + " GPUs",
                    sheet.headline())));
  }
}
