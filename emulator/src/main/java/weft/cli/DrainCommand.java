package weft.cli;

import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.cli.shared.MachineOptions;
import weft.cli.shared.PoolOptions;
import weft.cli.shared.ScenarioOptions;
import weft.cli.shared.Terminal;
import weft.experiment.run.ScenarioPool;
import weft.experiment.weakest.DrainPlan;
import weft.experiment.weakest.DrainSearch;
import weft.experiment.weakest.FailureSearch;
import weft.output.text.Json;
import weft.scenario.spec.Scenario;
import weft.settings.Values;

/** {@code weft drain}. */
@Command(
    name = "drain",
    description = "Plans the waves in which a tier can be serviced.",
    sortOptions = false)
final class DrainCommand implements Callable<Integer> {
  @Mixin private ScenarioOptions scenarioOptions = new ScenarioOptions();

  @Option(
      names = "--tier",
      required = true,
      paramLabel = "TIER",
      description = "The links or devices to service, such as leaf-spine or spine.")
  private String tier = "";

  @Option(
      names = "--max-slowdown",
      paramLabel = "SLOWDOWN",
      description = "The most that any job may be slowed (default: ${DEFAULT-VALUE}).")
  private String maxSlowdown = "1.02";

  @Option(
      names = "--every",
      description = "Tries every part that is left in each wave, and not a sample.")
  private boolean every;

  @Option(names = "--json", description = "Prints the waves as JSON.")
  private boolean json;

  @Mixin private PoolOptions poolOptions = new PoolOptions();

  /** It fails if some part cannot be drained. */
  @Override
  public Integer call() {
    double most = MachineOptions.parse("--max-slowdown", maxSlowdown, Values.number(1, 1e6));
    Scenario scenario = scenarioOptions.read();
    String chosen = FailureSearch.tiers(scenario, List.of(tier)).get(0);
    Terminal.warnOf(scenario, "weft drain");
    try (ScenarioPool pool = poolOptions.open()) {
      DrainPlan plan = new DrainSearch(scenario, pool, most, every).plan(chosen);
      Terminal.print(json ? Json.of(plan) : plan.text());
      return plan.blocked().isEmpty() ? Weft.COMPLETED : Weft.JOB_FAILED;
    }
  }
}
