package weft.workload.job;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import weft.scenario.spec.WorkloadSpec;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.core.PlannableSpec;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;
import weft.workload.placement.Placement;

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

  @Override
  public List<String> scatteredJobs(Topology topology) {
    return jobs.stream()
        .filter(job -> only.isEmpty() && !new Placement(topology, job.gpus).isPacked())
        .sorted(Comparator.comparingInt(job -> -job.gpus.size()))
        .map(Job::name)
        .toList();
  }
}
