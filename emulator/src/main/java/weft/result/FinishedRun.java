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
import weft.diagnosis.Diagnosis;
import weft.engine.PortRow;
import weft.engine.ShardReport;
import weft.event.Incidents;
import weft.event.Meters;
import weft.event.Tally;
import weft.fault.Health;
import weft.job.Job;
import weft.plan.Forecast;
import weft.plan.RunPlan;
import weft.scenario.Scenario;
import weft.units.Time;
import weft.workload.JobsWorkload;
import weft.workload.Journal;
import weft.workload.Journal.FlowRow;
import weft.workload.Journal.RankRow;
import weft.workload.TraceWorkload;
import weft.workload.Workload;

/**
 * A run that has ended, with its shards' reports put together in an order that no partition
 * changes.
 */
public record FinishedRun(RunPlan plan, Outcome outcome, Duration wallTime) {

  /** Runs a scenario on all cores of a member's own JVM, unless it would not fit in the heap. */
  public static FinishedRun on(Member member, Scenario scenario) {
    RunPlan plan = RunPlan.of(scenario);
    Forecast.of(plan)
        .requireFit(scenario.source().name(), 1, Runtime.getRuntime().maxMemory(), Long.MAX_VALUE);
    return on(member, plan, Runtime.getRuntime().availableProcessors());
  }

  /** Runs a plan to its end on a member's own JVM, with at most so many threads. */
  public static FinishedRun on(Member member, RunPlan plan, int threads) {
    return on(
        member, plan, up -> Optional.of(Crew.fitting(up, threads, plan.topology().devices())));
  }

  /** Runs a plan to its end, unwatched. */
  public static FinishedRun on(Member member, RunPlan plan, Crew.Picker crew) {
    long startedNanos = System.nanoTime();
    Outcome outcome =
        member
            .run(new RunRequest(plan.scenario(), crew, false, new RunRequest.Listener() {}))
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

    JobHistory history = new JobHistory(plan.scenario(), job, verdict.timePs());
    Figures figures =
        new Figures(workload, job.current().stage(), job.current().gpus().size(), ranks);
    Result.Collective collective = figures.collective();
    TrainingReport training =
        verdict.status().equals(Result.COMPLETED)
            ? figures.training(plan.scenario().cluster().gpuTflops(), verdict.timePs())
            : null;
    List<JobReport> jobs =
        workload instanceof JobsWorkload own ? JobReport.of(this, own, ranks, verdict) : null;
    List<Result.FaultReport> faults =
        new FaultTimeline(plan.scenario(), job, tolls(), verdict.timePs()).reports();
    Diagnosis diagnosis =
        new Inquest(this, job, verdict, tally, ranks).diagnose(faults, training, jobs);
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
        network(tally),
        collective,
        figures.flows(this::unorderedFlows),
        figures.trace(),
        training,
        jobs,
        faults,
        history.restarts(),
        history.reconfigurations(),
        history.phases(verdict.status().equals(Result.COMPLETED)),
        energy(
            verdict.timePs(),
            tally,
            training != null
                ? training.tflopsPerGpu()
                    * ((TraceWorkload) workload).trace().ranks()
                    * verdict.timePs()
                : history.usefulFlops(collective == null ? 0 : collective.count())),
        verdict.cycle(),
        new Time(diagnosis.idealPs()).micros(),
        diagnosis.findings(),
        null,
        engine(tally));
  }

  private Result.Engine engine(Tally tally) {
    return new Result.Engine(
        tally.chunkHops,
        wallTime.toMillis() / 1e3,
        outcome.jvms(),
        outcome.reports().size() / outcome.jvms(),
        outcome.reports().stream().mapToInt(ShardReport::actors).sum(),
        outcome.lockstep().rounds(),
        outcome.lockstep().busiestHops(),
        outcome.lockstep().exchangedBytes(),
        plan.isRehearsed() ? Boolean.TRUE : null,
        plan.mirroredRails() > 1 ? plan.mirroredRails() : null);
  }

  private Result.Network network(Tally tally) {
    ChunkSizes chunks = plan.chunks();
    return new Result.Network(
        chunks.fabricBytes(),
        plan.scenario().cluster().nvlink().isPresent() ? chunks.nvlinkBytes() : null,
        tally.pfcPauses,
        tally.ecnMarks,
        tally.maxQueueBytes,
        tally.timeouts,
        tally.pfcWatchdogTrips);
  }

  private Result.Energy energy(long endPs, Tally tally, double usefulFlops) {
    return power(endPs)
        .energy(
            tally.deliveredBytes,
            usefulFlops,
            plan.scenario().cluster().energy().thermal().peakC(plan.scenario().faults(), endPs));
  }

  PowerTrace power(long endPs) {
    return new PowerTrace(plan.scenario().cluster(), meters(endPs), endPs);
  }

  /** Those of all shards in sum, with bins up to a time. */
  Meters meters(long endPs) {
    return Meters.sum(
        outcome.reports().stream().map(ShardReport::meters).toList(), Math.max(1, endPs));
  }

  List<Incidents.Toll> tolls() {
    return outcome.reports().stream().flatMap(report -> report.tolls().stream()).toList();
  }

  Stream<Journal.SpanRow> spans() {
    return outcome.reports().stream()
        .flatMap(report -> Journal.SpanRow.unpack(report.spans()))
        .sorted(
            Comparator.comparingInt(Journal.SpanRow::rank)
                .thenComparingLong(Journal.SpanRow::fromPs));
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
