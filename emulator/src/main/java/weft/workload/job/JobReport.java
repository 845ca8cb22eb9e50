package weft.workload.job;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.analysis.run.Figures;
import weft.analysis.run.FinishedRun;
import weft.analysis.run.Verdict;
import weft.engine.recovery.Attempt;
import weft.input.Words;
import weft.scenario.spec.WorkloadSpec;
import weft.units.Time;
import weft.workload.core.ProgressLog;
import weft.workload.training.TrainingReport;

/**
 * One of several jobs. Its time counts from its own start.
 *
 * @param aloneUs its time on the same GPUs with the other jobs idle
 */
public record JobReport(
    String name,
    String status,
    int gpus,
    double startUs,
    double timeUs,
    Result.@Nullable Collective collective,
    Result.@Nullable Flows flows,
    Result.@Nullable TraceReport trace,
    @Nullable TrainingReport training,
    @Nullable Double aloneUs,
    @Nullable Double slowdown) {

  public static List<JobReport> of(
      FinishedRun run, JobsWorkload jobs, List<ProgressLog.RankRow> allRanks, Verdict verdict) {
    Map<Integer, ProgressLog.RankRow> byGpu =
        allRanks.stream().collect(Collectors.toMap(ProgressLog.RankRow::rank, Function.identity()));
    return jobs.members().stream().map(member -> of(run, member, byGpu, verdict)).toList();
  }

  private static JobReport of(
      FinishedRun run,
      JobsWorkload.RunningJob member,
      Map<Integer, ProgressLog.RankRow> byGpu,
      Verdict verdict) {
    WorkloadSpec.Tenant job = member.spec();
    long startPs = job.start().ps();
    List<ProgressLog.RankRow> ranks =
        job.gpus().stream()
            .map(byGpu::get)
            .filter(Objects::nonNull)
            .map(
                row ->
                    new ProgressLog.RankRow(
                        row.rank(),
                        row.done(),
                        row.finished(),
                        Math.max(0, row.finishedPs() - startPs),
                        row.spentPs()))
            .toList();
    boolean done =
        ranks.size() == job.gpus().size() && ranks.stream().allMatch(ProgressLog.RankRow::done);
    long timePs =
        done
            ? ranks.stream().mapToLong(ProgressLog.RankRow::finishedPs).max().orElse(0)
            : Math.max(0, verdict.timePs() - startPs);
    Figures figures =
        new Figures(
            member.workload(), new Attempt.Progress(0, 0, 0, false), job.gpus().size(), ranks);
    return new JobReport(
        job.name(),
        done ? Result.COMPLETED : verdict.status(),
        job.gpus().size(),
        job.start().micros(),
        new Time(timePs).micros(),
        figures.collective(),
        figures.flows(() -> run.unorderedFlows().flatMap(flow -> member.own(flow).stream())),
        figures.trace(),
        done ? figures.training(run.plan().scenario().cluster().gpuTflops(), timePs) : null,
        null,
        null);
  }

  /** Set against the same job's report of a run on its own. */
  public JobReport against(JobReport alone) {
    boolean comparable =
        status.equals(Result.COMPLETED)
            && alone.status.equals(Result.COMPLETED)
            && alone.timeUs > 0;
    return comparable
        ? new JobReport(
            name,
            status,
            gpus,
            startUs,
            timeUs,
            collective,
            flows,
            trace,
            training,
            alone.timeUs,
            timeUs / alone.timeUs)
        : this;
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
        + (slowdown == null
            ? ""
            : String.format(Locale.ROOT, ", %.2f times as long as alone", slowdown));
  }
}
