package weft.workload.core;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.scenario.spec.Scenario;
import weft.units.Time;

/**
 * A workload's block of a result. It is a record, written as JSON under the name that its {@link
 * JsonRootName} gives.
 */
public interface WorkloadReport {
  /** The mean of one operation. The figures are null if no operation finished. */
  record OperationMeans(@Nullable Double timeUs, @Nullable Double busbwGbs) {}

  /** One of several jobs. A stored result may lack its diagnosis. */
  record JobSummary(
      String name,
      String status,
      int gpus,
      double startUs,
      double timeUs,
      @Nullable List<Double> timeRangeUs,
      String description,
      Optional<WorkloadReport> report,
      Optional<JobFindings> diagnosis,
      @Nullable Double slowdown,
      Optional<Replayed> replayed) {}

  /**
   * What a replay adds to a job.
   *
   * @param queuedUs how long it waited for its GPUs
   * @param slowedBy the few jobs that cost it most, the dearest first
   */
  record Replayed(double queuedUs, double steps, List<Culprit> slowedBy) {}

  /** A job that slowed another, as a row of {@code interference.csv} has it. */
  record Culprit(String job, double slowdown, double lostUs, String link) {}

  /** A job and one that slowed it. */
  record SlowedPair(String victim, Culprit by) {
    /** By the GPU time that was lost. */
    public static Stream<SlowedPair> dearestFirst(List<JobSummary> jobs) {
      return jobs.stream()
          .flatMap(
              job ->
                  job.replayed.stream()
                      .flatMap(own -> own.slowedBy.stream())
                      .map(by -> Map.entry(-job.gpus * by.lostUs, new SlowedPair(job.name, by))))
          .sorted(Map.Entry.comparingByKey())
          .map(Map.Entry::getValue);
    }

    public String describe() {
      return String.format(
          Locale.ROOT,
          "%s by %s: %.2f times, %s lost, most at %s",
          Words.quote(victim),
          Words.quote(by.job),
          by.slowdown,
          Time.ofMicros(by.lostUs),
          by.link);
    }
  }

  /**
   * A whole replay. The slowdowns are means by GPU time.
   *
   * @param lostGpuHours to other jobs
   */
  record ReplayTotals(
      int jobs,
      double slowdown,
      double slowdownWellPlaced,
      double lostGpuHours,
      double meanQueuedUs) {}

  /** Why a job took as long as it did. One that explains its time itself has no ideal. */
  record JobFindings(@Nullable Double idealUs, List<Finding> findings) {}

  /** So many steps or the like, and the tokens of each if it has any. */
  record WorkDone(long count, Optional<Double> tokensEach) {
    public double amount() {
      return count * tokensEach.orElse(1.0);
    }
  }

  /**
   * A column of a table of runs: a field of the result, such as {@code training.mfu}, and how it is
   * written.
   */
  record Headline(String heading, String field, DoubleFunction<String> text) {
    /** For a time in units of so many microseconds. */
    public static Headline ofTime(String heading, String field, double unitUs) {
      return new Headline(heading, field, time -> Time.ofMicros(time * unitUs).toString());
    }

    public static Headline ofCount(String heading, String field) {
      return new Headline(heading, field, count -> Words.count(Math.round(count)));
    }
  }

  /** Why a run that ended well still is no answer. {@code status} is the word for it in tables. */
  record Shortcoming(String status, String reason) {
    public static final String DOES_NOT_FIT = "does-not-fit";
  }

  /** What ran, in a line, if the run chose part of that. */
  default Optional<String> description() {
    return Optional.empty();
  }

  /** The summary's lines of figures, each as a label and its text. */
  default List<Map.Entry<String, String>> summaryLines() {
    return List.of();
  }

  /** Present if the workload is one operation, repeated. */
  default Optional<OperationMeans> operationMeans() {
    return Optional.empty();
  }

  /** The time of one step or repetition, in a run that took {@code runS}. */
  default double stepS(double runS) {
    return runS;
  }

  /**
   * Present if designs should be ranked by the time of the slowest requests, and not by that of the
   * run.
   */
  default Optional<Double> tailUs() {
    return Optional.empty();
  }

  /** What it got done, if that can be counted. */
  default Optional<WorkDone> workDone() {
    return Optional.empty();
  }

  /** What it is judged by, beside its time. */
  default List<Headline> headlines() {
    return List.of();
  }

  /** Present if it could not run on GPUs with so much memory, or did not do all its work. */
  default Optional<Shortcoming> shortcoming(long gpuMemoryBytes) {
    return Optional.empty();
  }

  /** This report with the diagnosis of each of its jobs. */
  default WorkloadReport withDiagnoses(List<JobFindings> each) {
    return this;
  }

  default Optional<ReplayTotals> replayTotals() {
    return Optional.empty();
  }

  default List<JobSummary> jobSummaries() {
    return List.of();
  }

  /**
   * The further runs that some of its figures take, such as a job's time alone. A {@code booked}
   * run has timed its healthy step itself.
   */
  default List<Scenario> referenceRuns(Scenario scenario, boolean booked) {
    return List.of();
  }

  /** This report with those figures, given what came of those runs. */
  default WorkloadReport withReferenceRuns(List<WorkloadBlock> outcomes) {
    return this;
  }

  /**
   * This report with the time at which each of its jobs would end alone; never, if it would not.
   */
  default WorkloadReport withEndsAlone(long[] endsPs) {
    return this;
  }

  /** This report with the low and the high time of those of its jobs that have a range. */
  default WorkloadReport withRanges(List<Optional<List<Double>>> rangesUs) {
    return this;
  }

  /** Rounds a figure to six decimals, which for microseconds is the clock's own resolution. */
  static double rounded(double figure) {
    return Math.rint(figure * 1e6) / 1e6;
  }

  /** A range to follow a time; empty if there is none. */
  static String describeRange(@Nullable List<Double> rangeUs) {
    return rangeUs == null
        ? ""
        : " ("
            + Time.ofMicros(rangeUs.get(0))
            + " to "
            + Time.ofMicros(rangeUs.get(1))
            + " by chance)";
  }

  /** By nearest rank. */
  static double percentile(double[] sorted, int percent) {
    return sorted[(int) (((long) sorted.length * percent + 99) / 100) - 1];
  }

  /**
   * Whether it is judged by its requests, which arrive however fast it is, and so has no ideal
   * time.
   */
  default boolean servesRequests() {
    return false;
  }
}
