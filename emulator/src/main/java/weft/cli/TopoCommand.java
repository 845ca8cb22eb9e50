package weft.cli;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.drawing.Drawing;
import weft.input.Words;
import weft.result.Datasheet;
import weft.result.Json;
import weft.scenario.ClusterSpec;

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

  @Override
  public void run() {
    Optional<NewFile> file = Optional.ofNullable(svg).map(path -> new NewFile("--svg", path));
    ClusterSpec cluster = scenario.readCluster();
    Datasheet sheet = Datasheet.of(cluster);
    System.out.print(json ? Json.of(sheet) : sheet.text(cluster));
    file.ifPresent(
        picture ->
            picture.write(
                Drawing.of(
                    cluster.withFrontEnd().topology(),
                    cluster.preset() + ": " + Words.count(sheet.gpus()) + " GPUs",
                    sheet.headline())));
  }
}
