package weft.device;

import java.util.Optional;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReader;
import weft.scenario.spec.WorkloadSpec;
import weft.settings.Schema;

/** The only kind of workload in this module's tests: {@code workload.type = none}. */
public final class NoWorkload implements WorkloadReader {
  @Override
  public Optional<String> type() {
    return Optional.of("none");
  }

  @Override
  public Schema keys() {
    return new Schema();
  }

  @Override
  public WorkloadSpec read(WorkloadInput input) {
    return new WorkloadSpec() {};
  }
}
