package weft.analysis.result;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.workload.core.WorkloadReport;

/**
 * What one job is ranked by.
 *
 * @param name empty unless it is one of several
 * @param timeUs its time, or that of its slowest requests; empty unless it completed
 * @param usPerToken of a job whose steps differ in size with its settings; also if it was stopped
 * @param scatter half the range over which timing alone moves it, as a share
 */
public record JobScore(
    String name, Optional<Double> timeUs, Optional<Double> usPerToken, double scatter) {
  /** One for each job of a run. */
  public static List<JobScore> of(Result result) {
    return result.jobSummaries().isEmpty()
        ? List.of(
            of(
                "",
                result.status(),
                result.timeUs(),
                result.timeRangeUs(),
                result.workload().report()))
        : result.jobSummaries().stream()
            .map(
                job ->
                    of(job.name(), job.status(), job.timeUs(), job.timeRangeUs(), job.report())
                        .perStepOf(job))
            .toList();
  }

  private static JobScore of(
      String name,
      String status,
      double timeUs,
      @Nullable List<Double> rangeUs,
      Optional<WorkloadReport> report) {
    boolean completed = status.equals(Result.COMPLETED);
    return new JobScore(
        name,
        Optional.of(report.flatMap(WorkloadReport::tailUs).orElse(timeUs)).filter(us -> completed),
        report
            .flatMap(WorkloadReport::workDone)
            .filter(
                work ->
                    work.tokensEach().isPresent() && (completed || status.equals(Result.CANCELLED)))
            .map(work -> timeUs / work.amount()),
        rangeUs == null ? 0 : (rangeUs.get(1) - rangeUs.get(0)) / 2 / timeUs);
  }

  /** A replayed job runs for its duration, however many steps that is. */
  private JobScore perStepOf(WorkloadReport.JobSummary job) {
    return job.replayed()
        .filter(own -> own.steps() > 0)
        .map(own -> new JobScore(name, timeUs, Optional.of(job.timeUs() / own.steps()), scatter))
        .orElse(this);
  }

  /**
   * How many times as long it takes for the same work as it does in another run, in both of which
   * it completed.
   */
  public double slowdownFrom(JobScore healthy) {
    return usPerToken
        .flatMap(own -> healthy.usPerToken.map(other -> own / other))
        .orElseGet(() -> timeUs.orElseThrow() / Math.max(1e-6, healthy.timeUs.orElseThrow()));
  }
}
