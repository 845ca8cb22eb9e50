package weft.cli;

import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.campaign.Campaign;
import weft.campaign.CampaignResult;
import weft.measure.Bench;
import weft.result.Json;
import weft.scenario.Scenario;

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
    try (LocalCluster cluster = new LocalCluster()) {
      Scenario scenario = scenarioOptions.read();
      Campaign.specOf(scenario);
      scenario.warnings().forEach(Weft::warn);
      Bench bench = new Bench(cluster.member());
      CampaignResult result =
          Campaign.run(
              scenario,
              state -> {
                Weft.log("emulating state " + ++states + " of the cluster");
                return bench.run(state);
              },
              () -> Duration.ofNanos(System.nanoTime() - startedNanos).toMillis() / 1e3);
      System.out.print(json ? Json.of(result) : result.describe());
      return Weft.exitStatus(result.status());
    }
  }
}
