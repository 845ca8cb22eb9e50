package weft.workload.job;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonRootName;
import com.fasterxml.jackson.annotation.JsonValue;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.PlannableSpec;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadReport;

/** The {@code jobs} list of a result. */
@JsonRootName("jobs")
public record JobsReport(@JsonValue List<JobReport> jobs) implements WorkloadReport {
  private static final int MOST_PACKED = 16;
  private static final int MOST_PACKED_IF_LARGE = 4;
  private static final int PAIRS_SHOWN = 3;

  /** Reads the list from JSON. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public JobsReport {
    jobs = List.copyOf(jobs);
  }

  @Override
  public List<JobSummary> jobSummaries() {
    return jobs.stream().map(JobReport::summary).toList();
  }

  /**
   * Each completed job runs again with the others idle, for its slowdown. The largest of those that
   * lie scattered also run packed.
   */
  @Override
  public List<Scenario> referenceRuns(Scenario scenario, boolean booked) {
    return Stream.concat(
            jobs.stream()
                .filter(this::lacksTimeAlone)
                .map(
                    job ->
                        ScenarioEdits.replace(
                            scenario, List.of(), Map.of(JobKeys.ONLY_JOB, job.name()))),
            scattered(scenario, booked).stream()
                .map(
                    name ->
                        ScenarioEdits.replace(
                            scenario,
                            List.of(),
                            Map.of(JobKeys.ONLY_JOB, name, JobKeys.WELL_PLACED, "on"))))
        .toList();
  }

  @Override
  public WorkloadReport withReferenceRuns(List<WorkloadBlock> outcomes) {
    Iterator<JobReport> next =
        outcomes.stream().map(block -> block.as(JobsReport.class).jobs.get(0)).iterator();
    List<JobReport> timed =
        jobs.stream().map(job -> lacksTimeAlone(job) ? job.against(next.next()) : job).toList();
    Map<String, JobReport> packed =
        Maps.filterValues(Maps.uniqueIndex(next, JobReport::name), JobReport::completed);
    return new JobsReport(
        timed.stream()
            .map(
                job ->
                    Optional.ofNullable(packed.get(job.name()))
                        .map(own -> job.wellPlacedIn(own.timeUs()))
                        .orElse(job))
            .toList());
  }

  private List<String> scattered(Scenario scenario, boolean booked) {
    Set<String> completed =
        jobs.stream().filter(JobReport::completed).map(JobReport::name).collect(Collectors.toSet());
    return ((PlannableSpec) scenario.workload())
        .scatteredJobs(scenario.cluster().topology()).stream()
            .filter(completed::contains)
            .limit(booked ? MOST_PACKED_IF_LARGE : MOST_PACKED)
            .toList();
  }

  @Override
  public Optional<ReplayTotals> replayTotals() {
    if (!isReplay()) {
      return Optional.empty();
    }
    List<JobReport> worked = jobs.stream().filter(job -> job.aloneUs() != null).toList();
    ToDoubleFunction<Function<JobReport, @Nullable Double>> gpuUs =
        time ->
            worked.stream()
                .mapToDouble(job -> job.gpus() * Objects.requireNonNull(time.apply(job)))
                .sum();
    double allUs = gpuUs.applyAsDouble(JobReport::timeUs);
    double aloneUs = gpuUs.applyAsDouble(JobReport::aloneUs);
    return Optional.of(
        new ReplayTotals(
            jobs.size(),
            worked.isEmpty() ? 1 : WorkloadReport.rounded(allUs / aloneUs),
            worked.isEmpty()
                ? 1
                : WorkloadReport.rounded(allUs / gpuUs.applyAsDouble(JobReport::wellPlacedUs)),
            WorkloadReport.rounded(Math.max(0, allUs - aloneUs) / 3.6e9),
            WorkloadReport.rounded(
                jobs.stream()
                    .mapToDouble(job -> Objects.requireNonNull(job.replay()).queuedUs())
                    .average()
                    .orElse(0))));
  }

  @Override
  public List<Map.Entry<String, String>> summaryLines() {
    return replayTotals().stream()
        .flatMap(
            all ->
                Stream.concat(
                    Stream.of(
                        Map.entry(
                            "Replay",
                            String.format(
                                Locale.ROOT,
                                "%,d jobs, which waited %s in the mean",
                                all.jobs(),
                                Time.ofMicros(all.meanQueuedUs()))),
                        Map.entry(
                            "Slowdown",
                            String.format(
                                Locale.ROOT,
                                "%.3f against each alone, %.3f against each well placed; %,.1f"
                                    + " GPU-hours lost to other jobs",
                                all.slowdown(),
                                all.slowdownWellPlaced(),
                                all.lostGpuHours()))),
                    SlowedPair.dearestFirst(jobSummaries())
                        .limit(PAIRS_SHOWN)
                        .map(pair -> Map.entry("Slowed", pair.describe()))))
        .toList();
  }

  private boolean isReplay() {
    return jobs.stream().anyMatch(job -> job.replay() != null);
  }

  @Override
  public WorkloadReport withEndsAlone(long[] endsPs) {
    return new JobsReport(
        IntStream.range(0, jobs.size())
            .mapToObj(
                at ->
                    endsPs[at] == Time.NEVER_PS
                        ? jobs.get(at)
                        : jobs.get(at)
                            .againstUs(
                                new Time(endsPs[at] - Time.ofMicros(jobs.get(at).startUs()).ps())
                                    .micros()))
            .toList());
  }

  @Override
  public WorkloadReport withRanges(List<Optional<List<Double>>> rangesUs) {
    return new JobsReport(
        Streams.zip(
                jobs.stream(),
                rangesUs.stream(),
                (job, range) -> range.map(job::within).orElse(job))
            .toList());
  }

  @Override
  public WorkloadReport withDiagnoses(List<JobFindings> each) {
    return new JobsReport(Streams.zip(jobs.stream(), each.stream(), JobReport::explained).toList());
  }

  @Override
  public Optional<Shortcoming> shortcoming(long gpuMemoryBytes) {
    return jobs.stream()
        .flatMap(
            job ->
                job
                    .workload()
                    .report()
                    .flatMap(own -> own.shortcoming(gpuMemoryBytes))
                    .map(
                        why ->
                            new Shortcoming(
                                why.status(), Words.quote(job.name()) + ": " + why.reason()))
                    .stream())
        .findFirst();
  }

  /** Each job's time, or that of its slowest requests. */
  @Override
  public List<Headline> headlines() {
    if (isReplay()) {
      DoubleFunction<String> factor = value -> String.format(Locale.ROOT, "%.3fx", value);
      return List.of(
          new Headline("against alone", "replay.slowdown", factor),
          new Headline("against well placed", "replay.slowdown_well_placed", factor),
          Headline.ofTime("mean wait", "replay.mean_queued_us", 1));
    }
    return IntStream.range(0, jobs.size())
        .mapToObj(
            at -> {
              String heading = Words.quote(jobs.get(at).name());
              return jobs.get(at).workload().report().flatMap(WorkloadReport::tailUs).isPresent()
                  ? Headline.ofTime(heading, "jobs." + at + ".serving.request_ms.p99", 1e3)
                  : Headline.ofTime(heading, "jobs." + at + ".time_us", 1);
            })
        .toList();
  }

  private boolean lacksTimeAlone(JobReport job) {
    return jobs.size() > 1 && job.completed() && job.aloneUs() == null && job.replay() == null;
  }
}
