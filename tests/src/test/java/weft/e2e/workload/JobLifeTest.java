package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Runs;
import weft.engine.path.PortRow;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.workload.core.WorkloadBlock;
import weft.workload.job.JobReport;
import weft.workload.job.JobsReport;
import weft.workload.training.TrainingReport;

/**
 * Checkpoints, restarts and their account. Each test runs with both kinds of reuse, and without.
 */
class JobLifeTest {
  static final String ROUNDS = "engine.whole-hops=0";
  static final String OPERATIONS = "engine={whole-hops=0,round-hops=0}";
  static final String WHOLE = "engine.shortcuts=off";
  static final String TRAINING =
      "type = training, sequence = 8192, micro-batches = 2, tp = 8, model { layers = 1, hidden ="
          + " 2048, heads = 16, vocab = 2048 }";
  private static final String CLUSTER =
      "cluster { preset = superpod-h100, gpus = 40 }, recovery { policy = spare, spares = 8,"
          + " watchdog = 5ms, restart = 10ms }\n";
  private static final String ONE =
      CLUSTER + "workload { " + TRAINING + ", steps = 8, checkpoint { every = 3, time = 1ms } }\n";
  private static final String TWO =
      CLUSTER
          + "jobs = [{ name = a, gpus = 16, workload { "
          + TRAINING
          + ", steps = 8, checkpoint { every = 3, time = 1ms } } }, { name = b, gpus = 16, workload"
          + " { "
          + TRAINING
          + ", steps = 16 } }]\n";
  private static final double CHECKPOINT_US = 1000;
  private static final double OUTAGE_US = 15_000;

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void aCheckpointFollowsEverySoManySteps(String mode) {
    Result result = Runs.run(ONE, mode);
    TrainingReport training = training(result.workload());
    assertThat(result.timeUs())
        .isCloseTo(8 * stepUs(training) + 2 * CHECKPOINT_US, withinPercentage(1));
    assertThat(training.stepsDone()).isEqualTo(8);
    assertThat(training.stepsLost()).isZero();
    assertThat(training.goodput()).isCloseTo(1 - 2 * CHECKPOINT_US / result.timeUs(), within(0.01));
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void aRestartLosesOnlyTheStepsSinceTheLastCheckpoint(String mode) {
    Result healthy = Runs.run(ONE, mode);
    Result struck = Runs.run(ONE + nodeDownInFifthStep(healthy.workload()), mode);
    TrainingReport training = training(struck.workload());
    assertThat(struck.status()).isEqualTo(Result.COMPLETED);
    assertThat(struck.restarts()).singleElement().extracting(Result.Restart::ranks).isEqualTo(32);
    assertThat(List.of(training.stepsDone(), training.stepsLost())).containsExactly(8L, 1L);
    assertThat(struck.timeUs() - healthy.timeUs())
        .isBetween(OUTAGE_US + stepUs(training), OUTAGE_US + 2.05 * stepUs(training));
    assertThat(struck.faults().get(0).costUs())
        .isCloseTo(struck.timeUs() - healthy.timeUs(), withinPercentage(3));
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void aShrunkJobDropsAReplica(String mode) {
    Result healthy = Runs.run(ONE, mode);
    Result struck =
        Runs.run(ONE + nodeDownInFifthStep(healthy.workload()), mode, "recovery.policy=shrink");
    assertThat(struck.status()).isEqualTo(Result.COMPLETED);
    assertThat(struck.restarts()).singleElement().extracting(Result.Restart::ranks).isEqualTo(24);
    // Three steps had four replicas, and five had three.
    assertThat(training(struck.workload()).tokensPerS() * struck.timeUs() / 1e6)
        .isCloseTo((3 * 4 + 5 * 3) * 2 * 8192.0, withinPercentage(0.1));
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void stepsWithoutEndRunUntilTheStop(String mode) {
    Result result =
        Runs.run(
            ONE,
            mode,
            "workload.steps=forever",
            "workload.checkpoint.every=1000",
            "engine.stop-at=40ms");
    TrainingReport training = training(result.workload());
    assertThat(result.status()).isEqualTo(Result.CANCELLED);
    assertThat(training.stepsDone()).isGreaterThan(2).isEqualTo((long) (40_000 / stepUs(training)));
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void oneOfTwoJobsRestartsWhileTheOtherGoesOn(String mode) {
    List<JobReport> healthy = jobs(Runs.run(TWO, mode));
    Scenario scenario =
        Runs.read(TWO + nodeDownInFifthStep(healthy.get(0).workload()), List.of(), mode);
    Result struck = Runs.finish(scenario, 1).result();
    JobReport a = jobs(struck).get(0);
    assertThat(struck.status()).isEqualTo(Result.COMPLETED);
    assertThat(struck.restarts())
        .singleElement()
        .extracting(Result.Restart::job, Result.Restart::ranks)
        .containsExactly("a", 16);
    assertThat(List.of(training(a.workload()).stepsDone(), training(a.workload()).stepsLost()))
        .containsExactly(8L, 1L);
    assertThat(struck.faults().get(0).costUs())
        .isCloseTo(a.timeUs() - healthy.get(0).timeUs(), withinPercentage(3));
    assertThat(struck.faults().get(0).recoveredUs()).isEqualTo(struck.restarts().get(0).atUs());
    assertThat(jobs(struck).get(1).timeUs())
        .isCloseTo(healthy.get(1).timeUs(), withinPercentage(1));
    assertThat(Runs.finish(scenario, 3).result().digest()).isEqualTo(struck.digest());
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void theLastSpareGoesToTheJobThatStallsFirst(String mode) {
    Result result =
        Runs.run(
            TWO
                + "faults = [{ at = 2ms, type = node-down, target = node/3 }, { at = 15ms, type ="
                + " node-down, target = node/0 }]",
            mode);
    assertThat(result.status()).isEqualTo(Result.FAILED);
    assertThat(result.reason()).contains("node/0 went down", "too few spare GPUs");
    assertThat(jobs(result))
        .extracting(JobReport::status)
        .containsExactly(Result.FAILED, Result.COMPLETED);
    assertThat(result.restarts()).extracting(Result.Restart::job).containsExactly("b");
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void checkpointsCrossTheFrontEndToStorage(String mode) {
    String stored =
        "cluster { preset = colossus, gpus = 32 }, workload { "
            + TRAINING
            + ", steps = 2, checkpoint.every = 1 }";
    FinishedRun run = Runs.finish(Runs.read(stored, List.of(), mode), 1);
    Topology topology = run.plan().topology();
    long storedBytes =
        run.ports()
            .filter(port -> topology.kind(port.peer()) == DeviceKind.STORAGE)
            .mapToLong(PortRow::wireBytes)
            .sum();
    // Two checkpoints of 12 * 2048^2 weights in the layer, at 12 bytes or more each.
    assertThat(storedBytes).isBetween(2 * 12 * 12L * 2048 * 2048, 4 * 12 * 12L * 2048 * 2048);
    assertThat(training(run.result().workload()).checkpointS()).isPositive();
  }

  @ParameterizedTest
  @ValueSource(strings = {ROUNDS, OPERATIONS, WHOLE})
  void scatteredRanksAreSlower(String mode) {
    String job =
        "cluster { preset = superpod-h100, gpus = 64, radix = 32, rails = 1, oversubscription = 7"
            + " }, workload { "
            + TRAINING
            + ", tp = 1, sequence = 512 }";
    assertThat(Runs.run(job, mode, "workload.placement=random").timeUs())
        .isGreaterThan(Runs.run(job, mode).timeUs());
  }

  private static String nodeDownInFifthStep(WorkloadBlock healthy) {
    return "faults = [{ type = node-down, target = node/1, at = "
        + Math.round(4.5 * stepUs(training(healthy)) + CHECKPOINT_US)
        + "us }]";
  }

  private static double stepUs(TrainingReport training) {
    return 1e6 * training.healthyStepTimeS();
  }

  private static TrainingReport training(WorkloadBlock block) {
    return block.as(TrainingReport.class);
  }

  private static List<JobReport> jobs(Result result) {
    return result.workload().as(JobsReport.class).jobs();
  }
}
