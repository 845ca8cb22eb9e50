package weft.workload.core;

import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReader;

/**
 * One kind of workload. Its package holds all that is particular to it: its keys, a {@link
 * PlannableSpec}, a {@link Workload} and a {@link WorkloadReport}. Its line in {@code
 * META-INF/services} is the only other place that names it.
 */
public interface WorkloadKind extends WorkloadReader {
  @Override
  PlannableSpec read(WorkloadInput input);

  /** The record of its block in a result, by which a stored result is read back. */
  Class<? extends WorkloadReport> reportType();
}
