package weft.workload.trace;

import com.fasterxml.jackson.annotation.JsonRootName;
import java.util.Optional;
import weft.workload.core.WorkloadReport;

/** The {@code trace} block of a result: the tasks of all ranks, and how many of them finished. */
@JsonRootName("trace")
public record TraceReport(int ranks, long tasks, long finished) implements WorkloadReport {
  @Override
  public Optional<WorkDone> workDone() {
    return Optional.of(new WorkDone(finished, Optional.empty()));
  }
}
