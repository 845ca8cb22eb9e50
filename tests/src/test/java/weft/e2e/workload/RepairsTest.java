package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static weft.e2e.workload.JobLifeTest.OPERATIONS;
import static weft.e2e.workload.JobLifeTest.ROUNDS;
import static weft.e2e.workload.JobLifeTest.TRAINING;
import static weft.e2e.workload.JobLifeTest.WHOLE;

import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;
import weft.experiment.campaign.Campaign;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.server.live.LiveRun;
import weft.workload.training.TrainingReport;

/** A job lives through its repairs in the same way in a run and in a campaign. */
@Order(9)
class RepairsTest {
  private static final String QUICK =
      "cluster { preset = superpod-h100, gpus = 32 }, recovery { watchdog = 5ms, restart = 2ms,"
          + " convergence = 1ms }\n";
  private static final String STEPS =
      QUICK + "workload { " + TRAINING + ", steps = 24, checkpoint { every = 3, time = 1ms } }\n";
  private static final String HOURS =
"""
cluster { preset = superpod-h100, gpus = 32 }
workload { type = training, model = llama3-8b, sequence = 8192, micro-batches = 4, tp = 8, steps = forever, checkpoint { every = 500, time = 20s } }
engine.stop-at = 12h
campaign.duration = 12h
""";

  @Test
  void aShrunkJobTakesEachRepairedNodeBack() {
    Result result =
        Runs.run(
            HOURS
                + "recovery.policy = shrink, faults = ["
                + down(1, "1h", "1h")
                + down(2, "4h", "1h")
                + down(0, "8h", "1h")
                + "]");
    assertThat(result.restarts())
        .extracting(Result.Restart::ranks)
        .containsExactly(24, 32, 24, 32, 24, 32);
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void growingLosesNoFinishedStep(String mode) {
    Scenario scenario =
        Runs.read(
            STEPS + "recovery.policy = shrink, faults = [" + down(1, "0", "30ms") + "]",
            List.of(),
            mode);
    Result result = Runs.finish(scenario, 1).result();
    TrainingReport training = result.workload().as(TrainingReport.class);
    assertThat(result.restarts()).extracting(Result.Restart::ranks).containsExactly(24, 32);
    assertThat(result.restarts().get(1).atUs())
        .as("repaired, known, saved and restarted")
        .isEqualTo(30_000 + 2000 + 1000 + 2000);
    assertThat(List.of(training.stepsDone(), training.stepsLost())).containsExactly(24L, 0L);
    assertThat(result.timeUs())
        .isCloseTo(
            Runs.run(STEPS, mode).timeUs() + 10_000,
            within(1e6 * training.healthyStepTimeS() + 1000));
    assertThat(Runs.finish(scenario, 3).result().digest()).isEqualTo(result.digest());
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void oneOfTwoJobsWaitsOrGrowsWhileTheOtherGoesOn(String mode) {
    String jobs =
        QUICK
            + "jobs = [{ gpus = 16, workload { "
            + TRAINING
            + ", steps = 16 } }, { gpus = 16, workload { "
            + TRAINING
            + ", steps = 2 } }]\nfaults = ["
            + down(1, "1ms", "25ms")
            + "]";
    Result waited = Runs.run(jobs, mode, "recovery.policy=restart");
    Result grown = Runs.run(jobs, mode, "recovery.policy=shrink");
    assertThat(List.of(waited.status(), grown.status())).containsOnly(Result.COMPLETED);
    assertThat(waited.restarts()).containsExactly(new Result.Restart(30_000, 16, "job1"));
    assertThat(grown.restarts()).extracting(Result.Restart::ranks).containsExactly(8, 16);
    assertThat(Runs.run(jobs, mode, "recovery.policy=restart", "engine.stop-at=20ms").status())
        .isEqualTo(Result.CANCELLED);
  }

  @Test
  void aJobWaitsWhenItsSparesRunOut() {
    Result result =
        Runs.run(
            HOURS
                + "recovery.policy = spare, faults = ["
                + down(1, "1h", "3h")
                + down(2, "2h", "3h")
                + "]");
    assertThat(result.restarts())
        .extracting(restart -> Math.round(restart.atUs() / 60e6))
        .containsExactly(71L, 241L);
  }

  @Test
  void restartsHaveOnlyTheLimitThatIsSet() {
    String twenty =
        HOURS
            + "recovery.policy = restart, faults = ["
            + IntStream.rangeClosed(1, 20)
                .mapToObj(count -> down(count % 4, 30 * count + "min", "1s"))
                .collect(Collectors.joining())
            + "]";
    assertThat(Runs.run(twenty).restarts()).hasSize(20);
    Result limited = Runs.run(twenty, "recovery.max-restarts=3");
    assertThat(limited.restarts()).hasSize(3);
    assertThat(limited.reason()).contains("recovery.max-restarts");
  }

  @Test
  void aJobThatCanNeverMoveStillEnds() {
    Result result =
        Runs.run(
            "cluster { preset = fat-tree, gpus = 16 }, workload { type = flows, pattern ="
                + " permutation, size = 8KiB }, recovery.policy = restart\n"
                + "faults = [{ at = 0, type = link-errors, rate = 1, target = gpu/0 }]");
    assertThat(result.reason()).contains("times in a row with nothing done");
  }

  @Test
  void anEarlyRepairOfALiveRunReplaysToTheSameDigest() {
    LiveRun live =
        LiveRun.queued(
            "1",
            Instant.now(),
            Runs.read(
                STEPS
                    + "engine { shortcuts = off, pace = 10 }, recovery.policy = restart, faults = ["
                    + down(1, "1ms", "1h")
                    + "]",
                List.of()),
            source -> {});
    CompletableFuture<FinishedRun> run = Runs.watch(live, 1);
    Needs.soon().until(() -> live.status().timeUs() > 20_000);
    live.injections().repair(0);
    live.setPace(0);
    Result result = run.join().result();
    assertThat(result.timeUs()).isLessThan(60e6);
    assertThat(
            Runs.finish(ScenarioReader.read(live.scenario().source(), List.of("engine.pace=0")), 1)
                .result()
                .digest())
        .isEqualTo(result.digest());
  }

  /**
   * Nine failures in twelve hours overlap, outrun the spares, and strike spares, dead nodes and
   * restarts.
   */
  @ParameterizedTest
  @CsvSource({
    "restart, 1",
    "restart, 2",
    "shrink, 1",
    "shrink, 2",
    "shrink, 3",
    "spare, 1",
    "spare, 2",
    "spare, 3"
  })
  void aCampaignGivesTheGoodputOfARun(String policy, long seed) {
    Random random = new Random(seed);
    String faults =
        Stream.generate(
                () ->
                    random.nextInt(4) == 0
                        ? "{ type = gpu-down, target = gpu/"
                            + random.nextInt(32)
                            + ", at = "
                            + random.nextInt(40_000)
                            + "s, for = "
                            + (1 + random.nextInt(5000))
                            + "s },"
                        : down(
                            random.nextInt(4),
                            random.nextInt(40_000) + "s",
                            1 + random.nextInt(7200) + "s"))
            .limit(9)
            .collect(Collectors.joining());
    Scenario scenario =
        Runs.read(
            HOURS + "recovery.policy = " + policy + ", faults = [" + faults + "]",
            List.of(),
            "engine.fault-runs=0");
    assertThat(Campaign.run(scenario, Runs.pool(), () -> 0).campaign().goodput())
        .isCloseTo(
            Runs.complete(scenario).workload().as(TrainingReport.class).goodput(), within(0.005));
  }

  private static String down(int node, String at, String lasts) {
    return "{ type = node-down, target = node/"
        + node
        + ", at = "
        + at
        + ", for = "
        + lasts
        + " },";
  }
}
