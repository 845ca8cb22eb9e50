package weft.result;

import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import weft.cluster.Crew;
import weft.cluster.Member;
import weft.cluster.Outcome;
import weft.cluster.RunRequest;
import weft.device.ChunkSizes;
import weft.engine.PortRow;
import weft.engine.ShardReport;
import weft.event.Incidents;
import weft.event.Tally;
import weft.fault.Health;
import weft.input.Words;
import weft.job.Attempt;
import weft.job.Job;
import weft.nccl.Choice;
import weft.plan.RunPlan;
import weft.traffic.Operation;
import weft.traffic.Traffic;
import weft.units.Time;
import weft.workload.CollectiveWorkload;
import weft.workload.FlowWorkload;
import weft.workload.Journal.FlowRow;
import weft.workload.Journal.RankRow;
import weft.workload.TraceWorkload;
import weft.workload.Workload;

/**
 * A run that has ended, with its shards' reports put together in an order that no partition
 * changes.
 */
public record FinishedRun(RunPlan plan, Outcome outcome, Duration wallTime) {

  /** Runs a plan to its end on a member's own JVM, with at most so many threads. */
  public static FinishedRun on(Member member, RunPlan plan, int threads, boolean withPorts) {
    long startedNanos = System.nanoTime();
    Crew.Picker crew = up -> Optional.of(Crew.fitting(up, threads, plan.topology().devices()));
    Outcome outcome =
        member
            .run(
                new RunRequest(
                    plan.scenario(), crew, withPorts, false, new RunRequest.Listener() {}))
            .outcome()
            .join();
    return new FinishedRun(plan, outcome, Duration.ofNanos(System.nanoTime() - startedNanos));
  }

  public Result result() {
    Tally tally = new Tally();
    outcome.reports().forEach(report -> tally.add(report.tally()));
    List<RankRow> ranks = ranks();
    Job job = job();
    Workload workload = job.current().workload();
    Verdict verdict = Verdict.of(this, job, ranks);
    List<Incidents.Toll> tolls =
        outcome.reports().stream().flatMap(report -> report.tolls().stream()).toList();
    ChunkSizes chunks = plan.chunks();
    JobHistory history = new JobHistory(plan.scenario(), job, verdict.timePs());
    Result.Collective collective =
        workload instanceof CollectiveWorkload own ? collective(own, job.current(), ranks) : null;
    return new Result(
        Result.FORMAT,
        verdict.status(),
        verdict.reason(),
        plan.topology().gpus(),
        new Time(verdict.timePs()).micros(),
        String.format("%016x", tally.digest),
        new Result.Payload(
            tally.sentBytes,
            tally.deliveredBytes,
            tally.droppedBytes,
            tally.retransmittedBytes,
            tally.inFlightBytes()),
        new Result.Network(
            chunks.fabricBytes(),
            plan.scenario().cluster().nvlink().isPresent() ? chunks.nvlinkBytes() : null,
            tally.pfcPauses,
            tally.ecnMarks,
            tally.maxQueueBytes,
            tally.timeouts,
            tally.pfcWatchdogTrips),
        collective,
        workload instanceof FlowWorkload flows ? flowTimes(flows.traffic()) : null,
        workload instanceof TraceWorkload recorded
            ? new Result.TraceReport(
                recorded.trace().ranks(),
                recorded.trace().tasks(),
                ranks.stream().mapToLong(RankRow::finished).sum())
            : null,
        new FaultTimeline(plan.scenario(), job, tolls, verdict.timePs()).reports(),
        history.restarts(),
        history.reconfigurations(),
        history.phases(verdict.status().equals(Result.COMPLETED)),
        power(verdict.timePs())
            .energy(
                tally.deliveredBytes,
                history.computedPs(collective == null ? 0 : collective.count()),
                plan.scenario()
                    .cluster()
                    .energy()
                    .thermal()
                    .peakC(plan.scenario().faults(), verdict.timePs())),
        verdict.cycle(),
        null,
        new Result.Engine(
            tally.chunkHops,
            wallTime.toMillis() / 1e3,
            outcome.jvms(),
            outcome.reports().size() / outcome.jvms(),
            outcome.reports().stream().mapToInt(ShardReport::actors).sum()));
  }

  PowerTrace power(long endPs) {
    return new PowerTrace(
        plan.scenario().cluster(),
        outcome.reports().stream().map(ShardReport::meters).toList(),
        endPs);
  }

  /** What the optical switches did. */
  public List<Result.Reconfiguration> reconfigurations() {
    return plan.topology()
        .slice()
        .map(
            slice ->
                new JobHistory(plan.scenario(), job(), outcome.ending().atPs()).reconfigurations())
        .orElse(List.of());
  }

  /** The job, brought to where the shards' copies ended. */
  Job job() {
    Job job =
        new Job(
            plan.scenario(),
            new Health(plan.topology(), plan.scenario().faults()),
            plan.workload());
    outcome.ending().stalls().forEach(job::recover);
    return job;
  }

  List<RankRow> ranks() {
    return outcome.reports().stream()
        .flatMap(report -> report.ranks().stream())
        .sorted(Comparator.comparingInt(RankRow::rank))
        .toList();
  }

  /** The finished flows, in the order of their ids. */
  public Stream<FlowRow> flows() {
    return unorderedFlows().sorted(Comparator.comparingLong(FlowRow::id));
  }

  Stream<PortRow> ports() {
    return outcome.reports().stream()
        .flatMap(report -> PortRow.unpack(report.ports()))
        .sorted(Comparator.comparingInt(PortRow::device).thenComparingInt(PortRow::port));
  }

  private Stream<FlowRow> unorderedFlows() {
    return outcome.reports().stream().flatMap(report -> FlowRow.unpack(report.flows()));
  }

  private static Result.Collective collective(
      CollectiveWorkload workload, Attempt attempt, List<RankRow> ranks) {
    Operation op = workload.spec().op();
    long bytes = workload.spec().size().count();
    long finished = ranks.stream().mapToLong(RankRow::finished).min().orElse(0);
    Attempt.Stage stage = attempt.stage();
    long count = stage.finishedBefore() + finished;
    String algorithm = Words.of(workload.plan().algorithm());
    String protocol =
        workload.plan().nccl().map(choice -> Words.of(choice.protocol())).orElse(null);
    Integer channels = workload.plan().nccl().map(Choice::channels).orElse(null);
    int size = attempt.gpus().size();
    if (finished == 0) {
      return new Result.Collective(
          Words.of(op), bytes, algorithm, protocol, channels, size, count, null, null, null);
    }
    double meanUs =
        ranks.stream()
                .mapToDouble(
                    rank ->
                        (rank.finishedPs() - stage.beganPs())
                            / 1e6
                            / (stage.finishedBefore() + rank.finished()))
                .max()
                .orElse(0)
            - workload.spec().compute().micros();
    double algbwGbs = meanUs > 0 ? bytes / meanUs / 1e3 : 0;
    return new Result.Collective(
        Words.of(op),
        bytes,
        algorithm,
        protocol,
        channels,
        size,
        count,
        rounded(meanUs),
        rounded(algbwGbs),
        rounded(algbwGbs * op.busFactor(size)));
  }

  private Result.Flows flowTimes(Traffic traffic) {
    double[] us =
        unorderedFlows()
            .mapToDouble(flow -> (flow.endPs() - flow.startPs()) / 1e6)
            .sorted()
            .toArray();
    if (us.length == 0) {
      return new Result.Flows(0, null, null);
    }
    double[] rates =
        unorderedFlows()
            .mapToDouble(
                flow -> (double) traffic.flow(flow.id()).bytes() / (flow.endPs() - flow.startPs()))
            .sorted()
            .toArray();
    double sum = Arrays.stream(rates).sum();
    double fairness =
        sum * sum / (rates.length * Arrays.stream(rates).map(rate -> rate * rate).sum());
    double mean = rounded(Arrays.stream(us).average().orElseThrow());
    return new Result.Flows(
        us.length,
        new Result.Spread(us[0], mean, percentile(us, 50), percentile(us, 99), us[us.length - 1]),
        rounded(fairness));
  }

  private static double percentile(double[] sorted, int percent) {
    return sorted[(int) (((long) sorted.length * percent + 99) / 100) - 1];
  }

  /** Six decimals of a microsecond are the clock's own resolution. */
  private static double rounded(double figure) {
    return Math.rint(figure * 1e6) / 1e6;
  }
}
