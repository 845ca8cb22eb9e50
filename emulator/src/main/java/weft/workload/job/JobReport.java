package weft.workload.job;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.units.Time;
import weft.workload.core.Finding;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;

/**
 * One of several jobs. Its time counts from its own start.
 *
 * @param timeRangeUs low and high, if timing alone moves its time notably
 * @param aloneUs its time on the same GPUs with the other jobs idle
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
    @Nullable Double idealUs,
    @Nullable List<Finding> diagnosis) {

  /** This report, with its slowdown against the same job's run on its own. */
  public JobReport against(JobReport alone) {
    return alone.completed() ? againstUs(alone.timeUs) : this;
  }

  JobReport againstUs(double ownUs) {
    return completed() && ownUs > 0
        ? new JobReport(
            name,
            status,
            gpus,
            startUs,
            timeUs,
            timeRangeUs,
            workload,
            ownUs,
            timeUs / ownUs,
            idealUs,
            diagnosis)
        : this;
  }

  JobReport within(List<Double> rangeUs) {
    return new JobReport(
        name, status, gpus, startUs, timeUs, rangeUs, workload, aloneUs, slowdown, idealUs,
        diagnosis);
  }

  JobReport explained(WorkloadReport.JobFindings by) {
    return new JobReport(
        name,
        status,
        gpus,
        startUs,
        timeUs,
        timeRangeUs,
        workload,
        aloneUs,
        slowdown,
        by.idealUs(),
        by.findings());
  }

  WorkloadReport.JobSummary summary() {
    return new WorkloadReport.JobSummary(
        name,
        status,
        startUs,
        timeUs,
        timeRangeUs,
        describe(),
        workload.report(),
        Optional.ofNullable(diagnosis)
            .map(findings -> new WorkloadReport.JobFindings(idealUs, findings)));
  }

  boolean completed() {
    return status.equals(WorkloadOutcome.COMPLETED);
  }

  public String describe() {
    return Words.quote(name)
        + " on "
        + Words.count(gpus)
        + " GPUs"
        + (startUs > 0 ? ", from " + Time.ofMicros(startUs) : "")
        + ": "
        + status
        + " after "
        + Time.ofMicros(timeUs)
        + WorkloadReport.describeRange(timeRangeUs)
        + (slowdown == null
            ? ""
            : String.format(Locale.ROOT, ", %.2f times as long as alone", slowdown));
  }
}
