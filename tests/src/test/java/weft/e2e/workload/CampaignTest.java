package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.e2e.support.Runs;
import weft.experiment.campaign.Campaign;
import weft.experiment.campaign.CampaignResult;
import weft.input.BadInputException;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.CampaignSpec;
import weft.scenario.spec.Scenario;

@Order(9)
class CampaignTest {
  /** Four nodes that fail about as often as Llama 3's 2,048. */
  private static final String SMALL =
      """
      cluster { preset = superpod-h100, gpus = 32, radix = 8 }
      workload { type = training, sequence = 2048, global-batch = 8, tp = 8 }
      workload.model { layers = 2, hidden = 1024, heads = 8, vocab = 1024 }
      campaign { duration = 200d, checkpoint-time = 30s, restart-time = 0, spares = 1000 }
      campaign.failures-per-year { gpu = 80, hbm = 0, sram = 0, gpu-processor = 0, network = 0 }
      campaign.failures-per-year { cpu = 0, host = 0, software = 0, rack = 0 }
      """;

  private static final double MTBF_S = CampaignSpec.YEAR_S / 80 / 32;

  @Test
  void goodputIsThatOfDalysFormulaAndTheBestIntervalNearHis() {
    CampaignResult.Report report = run("checkpoint-interval=1h");
    assertThat(report.goodput())
        .isCloseTo(3600 / MTBF_S / Math.expm1(3630 / MTBF_S), within(0.002));
    assertThat(report.goodput())
        .isStrictlyBetween(report.goodputInterval().get(0), report.goodputInterval().get(1));
    assertThat(report.interruptions()).isCloseTo(200 * 86_400 / MTBF_S, withinPercentage(1));
    assertThat(report.bestIntervalS()).isCloseTo(Math.sqrt(60 * MTBF_S), withinPercentage(12));
    assertThat(run("checkpoint-interval=1h")).isEqualTo(report);
  }

  @ParameterizedTest
  @CsvSource({
    "policy=restart repair-time.node=1h, repairs",
    "spares=1 repair-time.node=2h, repairs",
    "policy=shrink repair-time.node=2h restart-time=1min, restarts shrunk",
    "failures-per-year.straggler=20 repair-time.slow-gpu=1h, degraded",
    "failures-per-year.gpu=0 failures-per-year.rack=500 spares=1 repair-time.rack=1h, repairs"
  })
  void everySecondIsAccountedFor(String keys, String causes) {
    CampaignResult.Report report = run(keys.split(" "));
    assertThat(report.lostS().values().stream().mapToDouble(Double::doubleValue).sum())
        .isCloseTo((1 - report.goodput()) * report.durationS(), withinPercentage(1e-6));
    assertThat(
            report.lostS().keySet().stream()
                .filter(cause -> report.lostS().get(cause) > 1e-3 * report.durationS()))
        .contains(causes.split(" "))
        .contains("checkpoints", "lost_work");
  }

  @Test
  void sparesBeatShrinkingWhichBeatsWaiting() {
    List<CampaignResult.Report> reports =
        Stream.of("restart", "shrink", "spare")
            .map(policy -> run("policy=" + policy, "repair-time.node=2h"))
            .toList();
    assertThat(reports.stream().map(CampaignResult.Report::goodput))
        .isSorted()
        .doesNotHaveDuplicates();
    assertThat(reports.get(1).states())
        .extracting(CampaignResult.State::lostReplicas)
        .containsExactlyInAnyOrder(0, 1, 2, 3);
  }

  @Test
  void aDeadLinkIsEmulated() {
    assertThat(run("failures-per-year.network=10", "repair-time.link=10min", "seeds=2").states())
        .filteredOn(state -> state.deadLinks() == 1)
        .singleElement()
        .satisfies(state -> assertThat(state.stepTimeS()).isPositive());
  }

  @Test
  void theCheckpointsOfAJobWithoutEndAreTheCampaigns() {
    Scenario job =
        Runs.read(
            SMALL + "workload { steps = forever, checkpoint { every = 1000000, time = 12s } }",
            List.of(),
            "campaign.checkpoint-time=auto",
            "engine.stop-at=1h");
    CampaignResult.Report report = run(job);
    assertThat(report.checkpointS()).isCloseTo(12, within(1e-3));
    assertThat(report.checkpointIntervalS())
        .isCloseTo(1e6 * report.states().get(0).stepTimeS(), withinPercentage(1e-6));
  }

  @Test
  void theKeysOfFormatOneMeanWhatTheRecoveryKeysNowSay() {
    String newer = SMALL.replace(", restart-time = 0, spares = 1000", "");
    CampaignResult.Report stored =
        run(
            Runs.read(
                newer,
                List.of(),
                "campaign={policy=spare,spares=1,restart-time=4min}",
                "recovery={policy=abort,spares=auto}"));
    CampaignResult.Report written =
        run(
            Runs.read(
                newer,
                List.of(),
                "cluster.gpus=40",
                "recovery={policy=spare,spares=8,watchdog=3min,restart=1min}"));
    assertThat(List.of(stored.spareGpus(), written.spareGpus(), 8 * stored.spareNodes()))
        .containsOnly(8);
    assertThat(stored.goodput()).isCloseTo(written.goodput(), within(0.005));
  }

  @Test
  void withoutFailuresNothingIsLost() {
    assertThat(run("failures-per-year.gpu=0").goodput()).isEqualTo(1);
  }

  /** The example's cluster and campaign, with a model that takes no time to emulate. */
  @Test
  void theDefaultsAreLlama3s() {
    Scenario example =
        ScenarioReader.read(
            Runs.ROOT.resolve("examples/llama3-campaign.conf"),
            List.of(
                "workload.dp=1",
                "workload.model.layers=14",
                "workload.sequence=64",
                "campaign.repair-time.link=0"));
    CampaignResult.Report report = run(example);
    assertThat(report.interruptions()).isCloseTo(419, within(10.0));
    assertThat(report.goodput()).isBetween(0.89, 0.92);
    assertThat(report.bestIntervalS()).isCloseTo(report.youngDalyIntervalS(), withinPercentage(25));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "campaign.seeds = 100000 | over the limit",
        "campaign.duration = 54 | has no unit",
        "faults = [{ at = 1ms, type = link-down, target = gpu/0 }] | replays only node-down",
        "faults = [{ at = 1ms, type = gpu-down, target = gpu/0, settled = on }] | at = 0",
        "workload { type = collective, op = reduce, size = 1 }, campaign.policy = shrink | only a"
            + " training"
      })
  void whatCannotBeIsRefused(String line, String cause) {
    assertThatThrownBy(() -> run(Runs.read(SMALL + line, List.of())))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }

  private static CampaignResult.Report run(String... keys) {
    return run(
        Runs.read(
            SMALL,
            List.of(),
            Stream.of(keys).map(key -> "campaign." + key).toArray(String[]::new)));
  }

  private static CampaignResult.Report run(Scenario scenario) {
    return Campaign.run(scenario, Runs.pool(), () -> 0).campaign();
  }
}
