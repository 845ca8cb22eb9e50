package weft.workload.training;

import java.util.Optional;
import java.util.function.BiFunction;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.WorkloadSpec;
import weft.workload.core.PlannableSpec;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;
import weft.workload.trace.TraceSpec;

/**
 * A training job, with the trace that its steps make.
 *
 * @param resize gives the scenario another number of data-parallel replicas
 */
public record TrainingSpec(
    Training training, TraceSpec steps, BiFunction<Scenario, Integer, Scenario> resize)
    implements PlannableSpec, WorkloadSpec.DataParallelism {
  @Override
  public Workload plan(WorkloadRequest request) {
    return new TrainingWorkload(this, request);
  }

  @Override
  public Optional<String> describe(int ranks) {
    return Optional.of(steps.label() + ", " + training.describe());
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
  public Scenario withReplicas(Scenario scenario, int replicas) {
    return resize.apply(scenario, replicas);
  }
}
