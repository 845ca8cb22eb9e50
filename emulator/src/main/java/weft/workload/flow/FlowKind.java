package weft.workload.flow;

import java.util.Optional;
import weft.scenario.read.WorkloadInput;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.traffic.TrafficPattern;
import weft.workload.core.WorkloadKind;

/**
 * {@code workload.type = flows}: point-to-point flows from a pattern, a file or a size
 * distribution.
 */
public final class FlowKind implements WorkloadKind {
  @Override
  public Optional<String> type() {
    return Optional.of("flows");
  }

  @Override
  public Schema keys() {
    return FlowKeys.SCHEMA;
  }

  @Override
  public FlowSpec read(WorkloadInput input) {
    return new FlowReader(input).read();
  }

  @Override
  public boolean usesStorage(Settings settings) {
    return settings.isGiven(FlowKeys.PATTERN)
        && settings.get(FlowKeys.PATTERN) == TrafficPattern.CHECKPOINT;
  }

  @Override
  public Class<FlowReport> reportType() {
    return FlowReport.class;
  }
}
