package weft.workload.job;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReaders;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.workload.core.WorkloadKind;

/** {@code jobs}: several workloads of any other kind on one fabric, each on GPUs of its own. */
public final class JobsKind implements WorkloadKind {
  @Override
  public Optional<String> type() {
    return Optional.empty();
  }

  @Override
  public Schema keys() {
    return JobKeys.SCHEMA;
  }

  @Override
  public JobsSpec read(WorkloadInput input) {
    return JobsReader.read(input);
  }

  @Override
  public Map<String, Schema> listKeys() {
    return Map.of("In an entry of `jobs`, beside its `workload`", JobKeys.ENTRY);
  }

  @Override
  public boolean replacesWorkloadBlock(Settings settings) {
    return settings.isGiven(JobKeys.JOBS);
  }

  @Override
  public void prepare(Settings settings) {
    JobsReader.prepare(settings);
  }

  @Override
  public boolean usesStorage(Settings settings) {
    return JobsReader.entries(settings).stream()
        .anyMatch(
            entry ->
                WorkloadReaders.ofType(entry)
                    .filter(reader -> reader.usesStorage(entry))
                    .isPresent());
  }

  @Override
  public Class<JobsReport> reportType() {
    return JobsReport.class;
  }

  @Override
  public List<Key<?>> schedulingKeys() {
    return List.of(JobKeys.ONLY_JOB);
  }
}
