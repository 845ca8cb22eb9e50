package weft.e2e.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.analysis.result.Result;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;
import weft.input.TextFile;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.workload.training.TrainingReport;

/** Campaigns that go through a fleet's own failures. */
class FailureLogTest {
  private static final String JOB =
      "cluster { preset = superpod-h100, gpus = 32 }, workload { type = training, model { layers ="
          + " 2, hidden = 1024, heads = 8, vocab = 8192 }, sequence = 1024, micro-batches = 1, tp ="
          + " 8 }\n"
          + "recovery { watchdog = 1min, restart = 9min }, campaign { duration = 1d,"
          + " checkpoint-time = 1min, checkpoint-interval = 59min, failures.file = f.csv }";

  /** Of the day: the restart that an elastic job does without. */
  private static final double RESTART_SHARE = 9.0 / 1440;

  @TempDir private Path folder;

  @Test
  void overlappingFaultsOfANodeStopTheJobOnce() throws IOException {
    JsonNode campaign = campaign("--set campaign.policy=restart");
    assertThat(campaign.get("interruptions").asDouble()).isEqualTo(1);
    assertThat(campaign.at("/lost_s/repairs").asDouble()).isCloseTo(6 * 3600 - 60, within(1.0));
  }

  @Test
  void anElasticJobLosesLessThanOneThatShrinks() throws IOException {
    JsonNode elastic = campaign("--set campaign.policy=elastic");
    assertThat(elastic.get("goodput").asDouble())
        .isGreaterThan(
            campaign("--set campaign.policy=shrink").get("goodput").asDouble() + RESTART_SHARE);
    assertThat(elastic.at("/lost_s/shrunk").asDouble())
        .isCloseTo(6.15 * 3600 / 4, withinPercentage(10));
  }

  @Test
  void aCheckpointInTheBackgroundCostsOnlyItsStall() throws IOException {
    assertThat(campaign("--set campaign.checkpoint-stall=6s").at("/lost_s/checkpoints").asDouble())
        .isCloseTo(
            campaign("--set seed=1").at("/lost_s/checkpoints").asDouble() / 10,
            withinPercentage(8));
  }

  @Test
  void anElasticRunDropsAReplicaAndTakesItBack() {
    Result result =
        Runs.finish(
                ScenarioReader.read(
                    Runs.ROOT.resolve("tests/pinned/elastic.conf"),
                    List.of("workload.steps=200", "recovery.convergence=1ms")),
                1)
            .result();
    assertThat(result.restarts()).extracting(Result.Restart::ranks).containsExactly(16, 24);
    assertThat(result.workload().as(TrainingReport.class).stepsLost()).isZero();
  }

  @Test
  void theRealLogHasAllItsFaults() {
    Scenario scenario =
        Runs.read(
            JOB,
            List.of(
                new TextFile(
                    "f.json",
                    TextFile.read(Runs.sharedData("faults/infinitehbd-trace.json"), 8).text())),
            "campaign.failures.file=f.json",
            "cluster.gpus=3072");
    assertThat(scenario.campaign().orElseThrow().log().orElseThrow().outages()).hasSize(584);
  }

  private JsonNode campaign(String options) throws IOException {
    Files.writeString(
        folder.resolve("f.csv"),
        "node,start,end\n"
            + "node/1,2026-03-02T03:00:00,2026-03-02T09:00:00\n"
            + "node/1,2026-03-02T04:00:00,2026-03-02T05:00:00\n");
    Files.writeString(folder.resolve("s.conf"), JOB);
    return Cli.weft(folder, "campaign s.conf --json " + options).succeeded().json().get("campaign");
  }
}
