package weft.workload.training;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import weft.scenario.keys.RunKeys;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.WorkloadSpec;
import weft.units.Time;
import weft.workload.core.PlannableSpec;
import weft.workload.core.RoundSchedule;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;
import weft.workload.trace.TraceSpec;

/**
 * A training job.
 *
 * @param step the trace of one step, on all replicas
 * @param steps {@link RoundSchedule#FOREVER} if they never end
 * @param resize gives the scenario another number of data-parallel replicas
 */
public record TrainingSpec(
    Training training,
    KernelTimes kernels,
    TraceSpec step,
    long steps,
    Optional<CheckpointPolicy> checkpoints,
    Optional<Time> savingTime,
    Optional<List<Integer>> placement,
    BiFunction<Scenario, Integer, Scenario> resize)
    implements PlannableSpec, WorkloadSpec.DataParallelism {
  @Override
  public Workload plan(WorkloadRequest request) {
    Training fitted = within(request.ranks());
    TraceSpec trace =
        fitted.equals(training)
            ? step
            : new TraceSpec(step.label(), fitted.trace(kernels), step.template());
    Optional<RoundSchedule.Checkpoints> saving =
        checkpoints.map(policy -> policy.of(fitted, trace.trace()));
    RoundSchedule whole = new RoundSchedule(trace.trace(), steps, saving);
    long savedSteps = request.earlier().stream().mapToLong(whole::keptSteps).sum();
    return new TrainingWorkload(
        this,
        trace,
        ends() ? new RoundSchedule(trace.trace(), Math.max(1, steps - savedSteps), saving) : whole,
        request);
  }

  @Override
  public Optional<String> describe(int ranks) {
    return Optional.of(step.label() + ", " + training.describe());
  }

  @Override
  public Optional<DataParallelism> dataParallelism() {
    return Optional.of(this);
  }

  @Override
  public int replicas() {
    return training.layout().dp();
  }

  @Override
  public int fewestReplicas() {
    return training.layout().fewestReplicas();
  }

  @Override
  public int ranksPerReplica() {
    return training.layout().ranks() / replicas();
  }

  @Override
  public double checkpointBytes() {
    return training.checkpointBytes();
  }

  @Override
  public double backgroundSaveS() {
    return checkpoints.map(policy -> Time.seconds((double) policy.backgroundPs())).orElse(0.0);
  }

  @Override
  public Scenario withReplicas(Scenario scenario, int replicas) {
    return resize.apply(scenario, replicas);
  }

  @Override
  public boolean ends() {
    return steps != RoundSchedule.FOREVER;
  }

  @Override
  public int ranksOn(int gpus) {
    return training.layout().within(gpus).ranks();
  }

  @Override
  public List<Long> groupSizes() {
    return ParallelLayout.groupSizes(training.layout().tp(), training.layout().experts().ranks());
  }

  @Override
  public boolean suitsAnyNodes() {
    return true;
  }

  /** The job as it runs on at most so many GPUs. */
  Training within(int gpus) {
    return new Training(
        training.model(), training.layout().within(gpus), training.recipe(), training.routed());
  }

  @Override
  public Optional<Long> checkpointEverySteps() {
    return checkpoints.map(CheckpointPolicy::everySteps);
  }

  @Override
  public Scenario oneStep(Scenario scenario, boolean saves) {
    return ScenarioEdits.replace(
        scenario,
        List.of(RunKeys.STOP_AT, RunKeys.PACE),
        checkpoints.isEmpty()
            ? Map.of(TrainingReader.STEPS, "1")
            : Map.of(TrainingReader.STEPS, "1", CheckpointKeys.EVERY, saves ? "1" : "2"));
  }
}
