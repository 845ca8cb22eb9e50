package weft.workload.collective;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.scenario.read.WorkloadInput;
import weft.scenario.spec.JobPhase;
import weft.settings.Key;
import weft.settings.Schema;
import weft.workload.core.WorkloadKind;

/** {@code workload.type = collective}: one operation over all GPUs, which others may follow. */
public final class CollectiveKind implements WorkloadKind {
  @Override
  public Optional<String> type() {
    return Optional.of("collective");
  }

  @Override
  public Schema keys() {
    return CollectiveKeys.SCHEMA;
  }

  @Override
  public CollectiveSpec read(WorkloadInput input) {
    return CollectiveReader.read(input);
  }

  @Override
  public List<JobPhase> readPhases(WorkloadInput input) {
    return PhaseReader.read(input.settings(), read(input), input.topology());
  }

  @Override
  public Map<String, Schema> listKeys() {
    return Map.of("In an entry of `workload.then`", PhaseReader.SCHEMA);
  }

  @Override
  public Class<CollectiveReport> reportType() {
    return CollectiveReport.class;
  }

  @Override
  public Optional<Key<?>> repeatKey() {
    return Optional.of(CollectiveKeys.REPEAT);
  }
}
