package weft.workload.trace;

import java.util.Optional;
import weft.scenario.read.WorkloadInput;
import weft.settings.Schema;
import weft.workload.core.WorkloadKind;

/** {@code workload.type = trace}: a Chakra, AICB or GOAL trace. */
public final class TraceKind implements WorkloadKind {
  @Override
  public Optional<String> type() {
    return Optional.of("trace");
  }

  @Override
  public Schema keys() {
    return TraceKeys.SCHEMA;
  }

  @Override
  public TraceSpec read(WorkloadInput input) {
    return TraceReader.read(input);
  }

  @Override
  public Class<TraceReport> reportType() {
    return TraceReport.class;
  }
}
