package weft.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.cli.shared.PoolOptions;
import weft.cli.shared.ScenarioOptions;
import weft.cli.shared.Terminal;
import weft.experiment.layout.LayoutSearch;
import weft.experiment.layout.RankedLayouts;
import weft.output.text.Json;
import weft.workload.core.WorkloadKind;

/** {@code weft plan}. */
@Command(
    name = "plan",
    description = "Searches the parallel layouts that a scenario leaves open.",
    sortOptions = false)
final class PlanCommand implements Runnable {

  @Mixin private ScenarioOptions scenarioOptions = new ScenarioOptions();

  @Option(
      names = "--top",
      paramLabel = "N",
      description = "Emulates at least N layouts, and lists the best N (default: 8).")
  private int top = LayoutSearch.USUAL_TOP;

  @Option(
      names = "--every",
      description = "Emulates every layout that its bound does not rule out.")
  private boolean every;

  @Option(names = "--json", description = "Prints the layouts as JSON.")
  private boolean json;

  @Mixin private PoolOptions poolOptions = new PoolOptions();

  @Override
  public void run() {
    Terminal.requireRange("--top", top, 1, 10_000);
    Terminal.print(
        scenarioOptions.inspect(
            (reader, input) -> {
              RankedLayouts found =
                  LayoutSearch.of(
                      (WorkloadKind) reader,
                      input,
                      scenarioOptions::read,
                      poolOptions::open,
                      top,
                      every);
              return json ? Json.of(found) : found.text();
            }));
  }
}
