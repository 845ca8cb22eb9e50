package weft.workload.job;

import com.google.common.collect.ImmutableMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.scenario.keys.RunKeys;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReaders;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.workload.core.PlannableSpec;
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
  public PlannableSpec read(WorkloadInput input) {
    return JobLogReader.isGiven(input.settings())
        ? new JobLogReader(input).read()
        : new JobsReader(input).read();
  }

  @Override
  public Map<String, Schema> listKeys() {
    return ImmutableMap.of(
        "In an entry of `jobs`, beside its `workload`",
        JobKeys.ENTRY,
        "In an entry of `jobs.workloads`, beside its `workload`",
        JobKeys.PATTERN);
  }

  @Override
  public boolean replacesWorkloadBlock(Settings settings) {
    return settings.isGiven(JobKeys.JOBS) || JobLogReader.isGiven(settings);
  }

  @Override
  public void prepare(Settings settings) {
    if (settings.isGiven(WorkloadReaders.TYPE)
        || (JobLogReader.isGiven(settings)
            ? settings.isGiven(JobKeys.JOBS)
            : JobsReader.entries(settings).isEmpty())) {
      throw settings.refuse(
          JobKeys.JOBS, "give either a workload or a list of at least one job, and not both");
    }
    settings.addDefault(RunKeys.POLICY, "abort");
  }

  @Override
  public boolean usesStorage(Settings settings) {
    return !JobLogReader.isGiven(settings)
        && JobsReader.entries(settings).stream()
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
    return List.of(JobKeys.ONLY_JOB, JobKeys.WELL_PLACED);
  }
}
