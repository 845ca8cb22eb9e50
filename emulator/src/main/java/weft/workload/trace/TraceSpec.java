package weft.workload.trace;

import java.util.Optional;
import weft.input.Words;
import weft.trace.Trace;
import weft.workload.collective.CollectiveSpec;
import weft.workload.core.PlannableSpec;
import weft.workload.core.RoundSchedule;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;

/**
 * A trace.
 *
 * @param template what its collectives have in common
 */
public record TraceSpec(String label, Trace trace, CollectiveSpec template)
    implements PlannableSpec {
  @Override
  public Workload plan(WorkloadRequest request) {
    return new TraceWorkload(this, new RoundSchedule(trace, 1, Optional.empty()), request);
  }

  @Override
  public Optional<String> describe(int ranks) {
    return Optional.of(
        label
            + ", "
            + Words.count(trace.tasks())
            + " tasks on "
            + Words.count(trace.ranks())
            + " ranks");
  }

  @Override
  public boolean suitsAnyNodes() {
    return true;
  }
}
