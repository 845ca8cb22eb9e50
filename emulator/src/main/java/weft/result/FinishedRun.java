package weft.result;

import java.time.Duration;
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
import weft.job.Job;
import weft.plan.RunPlan;
import weft.units.Time;
import weft.workload.JobsWorkload;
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
    return on(
        member,
        plan,
        up -> Optional.of(Crew.fitting(up, threads, plan.topology().devices())),
        withPorts);
  }

  /** Runs a plan to its end, unwatched. */
  public static FinishedRun on(Member member, RunPlan plan, Crew.Picker crew, boolean withPorts) {
    long startedNanos = System.nanoTime();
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
    Figures figures =
        new Figures(workload, job.current().stage(), job.current().gpus().size(), ranks);
    Result.Collective collective = figures.collective();
    TrainingReport training =
        verdict.status().equals(Result.COMPLETED)
            ? figures.training(plan.scenario().cluster().gpuTflops(), verdict.timePs())
            : null;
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
        figures.flows(this::unorderedFlows),
        figures.trace(),
        training,
        workload instanceof JobsWorkload jobs ? JobReport.of(this, jobs, ranks, verdict) : null,
        new FaultTimeline(plan.scenario(), job, tolls, verdict.timePs()).reports(),
        history.restarts(),
        history.reconfigurations(),
        history.phases(verdict.status().equals(Result.COMPLETED)),
        power(verdict.timePs())
            .energy(
                tally.deliveredBytes,
                training != null
                    ? training.tflopsPerGpu()
                        * ((TraceWorkload) workload).trace().ranks()
                        * verdict.timePs()
                    : history.usefulFlops(collective == null ? 0 : collective.count()),
                plan.scenario()
                    .cluster()
                    .energy()
                    .thermal()
                    .peakC(plan.scenario().faults(), verdict.timePs())),
        verdict.cycle(),
        null,
        engine(tally));
  }

  private Result.Engine engine(Tally tally) {
    return new Result.Engine(
        tally.chunkHops,
        wallTime.toMillis() / 1e3,
        outcome.jvms(),
        outcome.reports().size() / outcome.jvms(),
        outcome.reports().stream().mapToInt(ShardReport::actors).sum(), outcome.lockstep().rounds(), outcome.lockstep().busiestHops(), outcome.lockstep().exchangedBytes(), plan.isRehearsed() ? Boolean.TRUE : null,
        plan.mirroredRails() > 1 ? plan.mirroredRails() : null);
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

  Stream<FlowRow> unorderedFlows() {
    return outcome.reports().stream().flatMap(report -> FlowRow.unpack(report.flows()));
  }
}
