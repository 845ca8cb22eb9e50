package weft.workload.job;

import java.util.List;
import java.util.Optional;
import weft.scenario.spec.WorkloadSpec;
import weft.units.Time;
import weft.workload.core.PlannableSpec;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;

/**
 * Several jobs on one fabric.
 *
 * @param only the one job that runs while the GPUs of the others stay idle
 */
public record JobsSpec(List<Job> jobs, Optional<String> only) implements PlannableSpec {
  /** One job, with the GPU of each of its ranks. */
  public record Job(String name, Time start, List<Integer> gpus, WorkloadSpec workload) {}

  @Override
  public Workload plan(WorkloadRequest request) {
    return new JobsWorkload(request.scenario(), this);
  }

  @Override
  public boolean ends() {
    return jobs.stream().filter(this::runs).allMatch(job -> job.workload().ends());
  }

  boolean runs(Job job) {
    return only.orElse(job.name()).equals(job.name());
  }
}
