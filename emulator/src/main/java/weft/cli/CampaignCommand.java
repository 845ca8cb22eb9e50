package weft.cli;

import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.cli.shared.LocalCluster;
import weft.cli.shared.ScenarioOptions;
import weft.cli.shared.Terminal;
import weft.experiment.calibration.CollectiveTimer;
import weft.experiment.campaign.Campaign;
import weft.experiment.campaign.CampaignResult;
import weft.output.text.Json;
import weft.scenario.spec.Scenario;

/** {@code weft campaign}. */
@Command(
    name = "campaign",
    description = "Runs days of training under random failures, and gives the goodput.",
    sortOptions = false)
final class CampaignCommand implements Callable<Integer> {
  @Mixin private ScenarioOptions scenarioOptions = new ScenarioOptions();

  @Option(names = "--json", description = "Prints the result as JSON.")
  private boolean json;

  private int states;

  @Override
  public Integer call() {
    long startedNanos = System.nanoTime();
    try (LocalCluster cluster = LocalCluster.get()) {
      Scenario scenario = scenarioOptions.read();
      Campaign.specOf(scenario);
      scenario.warnings().forEach(Terminal::warn);
      CollectiveTimer timer = new CollectiveTimer(cluster.member());
      CampaignResult result =
          Campaign.run(
              scenario,
              state -> {
                Terminal.log("emulating state " + ++states + " of the cluster");
                return timer.run(state);
              },
              () -> Duration.ofNanos(System.nanoTime() - startedNanos).toMillis() / 1e3);
      System.out.print(json ? Json.of(result) : result.describe());
      return Weft.exitStatus(result.status());
    }
  }
}
