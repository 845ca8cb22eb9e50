package weft.workload.core;

import java.util.List;
import weft.scenario.spec.WorkloadSpec;
import weft.topology.Topology;

/**
 * A workload of a scenario that can be turned into programs. Every {@link WorkloadKind} reads one.
 */
public interface PlannableSpec extends WorkloadSpec {
  /** Makes the workload's open choices, or refuses a workload that cannot run on these ranks. */
  Workload plan(WorkloadRequest request);

  /** The names of its jobs that a better placement might speed up, the largest first. */
  default List<String> scatteredJobs(Topology topology) {
    return List.of();
  }
}
