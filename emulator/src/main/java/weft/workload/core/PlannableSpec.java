package weft.workload.core;

import weft.scenario.spec.WorkloadSpec;

/**
 * A workload of a scenario that can be turned into programs. Every {@link WorkloadKind} reads one.
 */
public interface PlannableSpec extends WorkloadSpec {
  /** Makes the workload's open choices, or refuses a workload that cannot run on these ranks. */
  Workload plan(WorkloadRequest request);
}
