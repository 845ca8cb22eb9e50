package weft.workload.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.units.Time;
import weft.workload.core.DetailTable;
import weft.workload.core.Finding;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;

/**
 * One of several jobs. Its time counts from its own start.
 *
 * @param timeRangeUs low and high, if timing alone moves its time notably
 * @param aloneUs the time of its work on the same GPUs with the other jobs idle
 * @param wellPlacedUs the same, were it packed onto the fewest nodes and leaves
 */
public record JobReport(
    String name,
    String status,
    int gpus,
    double startUs,
    double timeUs,
    @Nullable List<Double> timeRangeUs,
    @JsonUnwrapped WorkloadBlock workload,
    @Nullable Double aloneUs,
    @Nullable Double slowdown,
    @Nullable Double wellPlacedUs,
    @Nullable Double idealUs,
    @Nullable List<Finding> diagnosis,
    WorkloadReport.@Nullable Replayed replay) {
  static final String COLUMNS = "name,status,gpus,start_us,time_us";
  static final String NOT_STARTED = "not-started";

  /** Its time over that with a good placement. */
  @JsonProperty(access = JsonProperty.Access.READ_ONLY)
  public @Nullable Double slowdownWellPlaced() {
    return wellPlacedUs == null || wellPlacedUs <= 0
        ? null
        : WorkloadReport.rounded(timeUs / wellPlacedUs);
  }

  /** This report, with its slowdown against the same job's run on its own. */
  public JobReport against(JobReport alone) {
    return alone.completed() ? againstUs(alone.timeUs) : this;
  }

  JobReport againstUs(double ownUs) {
    return completed() && ownUs > 0
        ? with(timeRangeUs, ownUs, wellPlacedUs, idealUs, diagnosis)
        : this;
  }

  /** By the luck of the hashes, its own GPUs may be the better ones. */
  JobReport wellPlacedIn(double packedUs) {
    return with(
        timeRangeUs,
        aloneUs,
        Math.min(packedUs, Objects.requireNonNullElse(aloneUs, timeUs)),
        idealUs,
        diagnosis);
  }

  JobReport within(List<Double> rangeUs) {
    return with(rangeUs, aloneUs, wellPlacedUs, idealUs, diagnosis);
  }

  JobReport explained(WorkloadReport.JobFindings by) {
    return with(timeRangeUs, aloneUs, wellPlacedUs, by.idealUs(), by.findings());
  }

  private JobReport with(
      @Nullable List<Double> rangeUs,
      @Nullable Double ownUs,
      @Nullable Double packedUs,
      @Nullable Double leastUs,
      @Nullable List<Finding> findings) {
    return new JobReport(
        name,
        status,
        gpus,
        startUs,
        timeUs,
        rangeUs,
        workload,
        ownUs,
        ownUs == null ? null : timeUs / ownUs,
        packedUs,
        leastUs,
        findings,
        replay);
  }

  WorkloadReport.JobSummary summary() {
    return new WorkloadReport.JobSummary(
        name,
        status,
        gpus,
        startUs,
        timeUs,
        timeRangeUs,
        describe(),
        workload.report(),
        Optional.ofNullable(diagnosis)
            .map(findings -> new WorkloadReport.JobFindings(idealUs, findings)),
        slowdown,
        Optional.ofNullable(replay));
  }

  /** Those of {@link #COLUMNS}. */
  List<?> cells() {
    return List.of(
        name,
        status,
        gpus,
        DetailTable.micros(Time.ofMicros(startUs).ps()),
        DetailTable.micros(Time.ofMicros(timeUs).ps()));
  }

  boolean completed() {
    return status.equals(WorkloadOutcome.COMPLETED);
  }

  public String describe() {
    Double placed = slowdownWellPlaced();
    return Words.quote(name)
        + " on "
        + Words.count(gpus)
        + " GPUs"
        + (startUs > 0 && !status.equals(NOT_STARTED) ? ", from " + Time.ofMicros(startUs) : "")
        + (replay != null && replay.queuedUs() > 0
            ? " after " + Time.ofMicros(replay.queuedUs()) + " in the queue"
            : "")
        + ": "
        + status
        + " after "
        + Time.ofMicros(timeUs)
        + WorkloadReport.describeRange(timeRangeUs)
        + (slowdown == null
            ? ""
            : String.format(Locale.ROOT, ", %.2f times as long as alone", slowdown))
        + (placed == null || placed < Objects.requireNonNullElse(slowdown, 1.0) + 0.005
            ? ""
            : String.format(Locale.ROOT, ", %.2f times as long as well placed", placed));
  }
}
