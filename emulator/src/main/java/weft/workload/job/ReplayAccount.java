package weft.workload.job;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.fault.LinkNames;
import weft.scenario.spec.ClusterSpec;
import weft.units.Time;
import weft.workload.core.DetailTable;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadReport;
import weft.workload.progress.ReplayLog;

/** Turns the log of a replay into its report and its tables. */
final class ReplayAccount {
  private static final int CULPRITS_REPORTED = 3;

  /** A pair is listed if it slows its victim by this share. */
  private static final double NOTABLE = 0.001;

  private final ClusterSpec cluster;
  private final LinkNames links;
  private final List<ReplaySpec.Job> jobs;
  private final Map<Integer, ReplayLog.JobRun> runs;
  private final List<ReplayLog.Interference> dearestFirst;
  private final long endPs;

  ReplayAccount(ClusterSpec cluster, List<ReplaySpec.Job> jobs, ReplayLog log, long endPs) {
    this.cluster = cluster;
    this.jobs = jobs;
    this.endPs = endPs;
    links = cluster.targets().links();
    runs = Maps.uniqueIndex(log.jobs(), ReplayLog.JobRun::job);
    dearestFirst =
        log.pairs().stream()
            .filter(
                pair ->
                    pair.slowdown() >= 1 + NOTABLE || pair.lostPs() >= NOTABLE * pair.overlapPs())
            .sorted(
                Comparator.comparingDouble(
                    pair -> -pair.lostPs() * jobs.get(pair.victim()).request().count()))
            .toList();
  }

  JobsReport report() {
    ListMultimap<Integer, ReplayLog.Interference> byVictim =
        Multimaps.index(dearestFirst, ReplayLog.Interference::victim);
    return new JobsReport(
        IntStream.range(0, jobs.size()).mapToObj(job -> reportOf(job, byVictim.get(job))).toList());
  }

  List<DetailTable> tables() {
    List<JobReport> reports = report().jobs();
    return List.of(
        new DetailTable(
            "jobs.csv",
            JobReport.COLUMNS + ",queued_us,steps,slowdown,slowdown_well_placed,nodes",
            IntStream.range(0, jobs.size()).mapToObj(job -> rowOf(job, reports.get(job)))),
        new DetailTable(
            "interference.csv",
            "victim,culprit,slowdown,measured,overlap_us,lost_us,link",
            dearestFirst.stream()
                .map(
                    pair ->
                        List.of(
                            jobs.get(pair.victim()).name(),
                            jobs.get(pair.culprit()).name(),
                            cellOf(pair.slowdown()),
                            pair.measured() ? 1 : 0,
                            cellOf(pair.overlapPs() / 1e6),
                            cellOf(pair.lostPs() / 1e6),
                            links.of(pair.device(), pair.port())))));
  }

  private JobReport reportOf(int number, List<ReplayLog.Interference> culprits) {
    ReplaySpec.Job job = jobs.get(number);
    ReplayLog.JobRun run =
        Objects.requireNonNullElseGet(
            runs.get(number),
            () ->
                new ReplayLog.JobRun(
                    number,
                    new int[0],
                    JobReport.NOT_STARTED,
                    Math.max(endPs, job.start().ps()),
                    Math.max(endPs, job.start().ps()),
                    0,
                    0,
                    0));
    double timeUs = new Time(run.endPs() - run.startPs()).micros();
    boolean worked = run.alonePs() > 0;
    return new JobReport(
        job.name(),
        run.status(),
        job.request().count(),
        new Time(run.startPs()).micros(),
        timeUs,
        null,
        new WorkloadBlock(),
        worked ? WorkloadReport.rounded(run.alonePs() / 1e6) : null,
        worked ? WorkloadReport.rounded(1e6 * timeUs / run.alonePs()) : null,
        worked ? WorkloadReport.rounded(run.wellPlacedPs() / 1e6) : null,
        null,
        null,
        new WorkloadReport.Replayed(
            new Time(run.startPs() - job.start().ps()).micros(),
            WorkloadReport.rounded(run.steps()),
            culprits.stream()
                .limit(CULPRITS_REPORTED)
                .map(
                    pair ->
                        new WorkloadReport.Culprit(
                            jobs.get(pair.culprit()).name(),
                            WorkloadReport.rounded(pair.slowdown()),
                            WorkloadReport.rounded(pair.lostPs() / 1e6),
                            links.of(pair.device(), pair.port())))
                .toList()));
  }

  private List<?> rowOf(int job, JobReport report) {
    WorkloadReport.Replayed replayed = Objects.requireNonNull(report.replay());
    String nodes =
        Stream.ofNullable(runs.get(job))
            .flatMapToInt(run -> IntStream.of(run.gpus()))
            .map(cluster.topology()::nodeOf)
            .distinct()
            .mapToObj(node -> cluster.names().of("node/" + node))
            .collect(Collectors.joining(","));
    return Stream.concat(
            report.cells().stream(),
            Stream.of(
                cellOf(replayed.queuedUs()),
                cellOf(replayed.steps()),
                cellOf(report.slowdown()),
                cellOf(report.slowdownWellPlaced()),
                nodes))
        .toList();
  }

  private static Object cellOf(@Nullable Double figure) {
    return figure == null
        ? ""
        : BigDecimal.valueOf(figure).setScale(4, RoundingMode.HALF_EVEN).stripTrailingZeros();
  }
}
