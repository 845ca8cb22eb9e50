package weft.analysis.run;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import weft.analysis.diagnosis.Diagnosis;
import weft.analysis.energy.PowerTrace;
import weft.analysis.result.Result;
import weft.engine.core.PortRow;
import weft.engine.core.ShardReport;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.JobAttempts;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.fault.HealthTimeline;
import weft.runtime.control.Member;
import weft.runtime.control.RunOutcome;
import weft.runtime.control.RunRequest;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.spec.Scenario;
import weft.transport.ChunkSizes;
import weft.units.Time;
import weft.workload.core.ProgressLog;
import weft.workload.core.ProgressLog.FlowRow;
import weft.workload.core.ProgressLog.RankRow;
import weft.workload.core.Workload;
import weft.workload.job.JobReport;
import weft.workload.job.JobsWorkload;
import weft.workload.trace.TraceWorkload;
import weft.workload.training.TrainingReport;

/**
 * A run that has ended, with its shards' reports put together in an order that no partition
 * changes.
 */
public record FinishedRun(RunPlan plan, RunOutcome outcome, Duration wallTime) {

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
        member,
        plan,
        up -> Optional.of(ShardPlacement.fitting(up, threads, plan.topology().devices())));
  }

  /** Runs a plan to its end, unwatched. */
  public static FinishedRun on(Member member, RunPlan plan, ShardPlacement.Chooser chooser) {
    long startedNanos = System.nanoTime();
    RunOutcome outcome =
        member
            .run(new RunRequest(plan.scenario(), chooser, false, new RunRequest.Listener() {}))
            .outcome()
            .join();
    return new FinishedRun(plan, outcome, Duration.ofNanos(System.nanoTime() - startedNanos));
  }

  public Result result() {
    TrafficCounters counters = new TrafficCounters();
    outcome.reports().forEach(report -> counters.add(report.counters()));
    List<RankRow> ranks = ranks();
    JobAttempts job = job();
    Workload workload = job.current().workload();
    Verdict verdict = Verdict.of(this, job, ranks);

    JobHistory history = new JobHistory(plan.scenario(), job, verdict.timePs());
    Figures figures =
        new Figures(workload, job.current().progress(), job.current().gpus().size(), ranks);
    Result.Collective collective = figures.collective();
    TrainingReport training =
        verdict.status().equals(Result.COMPLETED)
            ? figures.training(plan.scenario().cluster().gpuTflops(), verdict.timePs())
            : null;
    List<JobReport> jobs =
        workload instanceof JobsWorkload own ? JobReport.of(this, own, ranks, verdict) : null;
    List<Result.FaultReport> faults =
        new FaultTimeline(plan.scenario(), job, impacts(), verdict.timePs()).reports();
    Diagnosis diagnosis =
        new EvidenceCollector(this, job, verdict, counters, ranks).diagnose(faults, training, jobs);
    return new Result(
        Result.FORMAT,
        verdict.status(),
        verdict.reason(),
        plan.topology().gpus(),
        new Time(verdict.timePs()).micros(),
        String.format("%016x", counters.digest),
        new Result.Payload(
            counters.sentBytes,
            counters.deliveredBytes,
            counters.droppedBytes,
            counters.retransmittedBytes,
            counters.inFlightBytes()),
        network(counters),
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
            counters,
            training != null
                ? training.tflopsPerGpu()
                    * ((TraceWorkload) workload).trace().ranks()
                    * verdict.timePs()
                : history.usefulFlops(collective == null ? 0 : collective.count())),
        verdict.cycle(),
        new Time(diagnosis.idealPs()).micros(),
        diagnosis.findings(),
        null,
        engine(counters));
  }

  private Result.Engine engine(TrafficCounters counters) {
    return new Result.Engine(
        counters.chunkHops,
        wallTime.toMillis() / 1e3,
        outcome.jvms(),
        outcome.reports().size() / outcome.jvms(),
        outcome.reports().stream().mapToInt(ShardReport::actors).sum(),
        outcome.exchangeStats().rounds(),
        outcome.exchangeStats().busiestHops(),
        outcome.exchangeStats().exchangedBytes(),
        plan.usesExcerpts() ? Boolean.TRUE : null,
        plan.mirroredRails() > 1 ? plan.mirroredRails() : null);
  }

  private Result.Network network(TrafficCounters counters) {
    ChunkSizes chunks = plan.chunks();
    return new Result.Network(
        chunks.fabricBytes(),
        plan.scenario().cluster().nvlink().isPresent() ? chunks.nvlinkBytes() : null,
        counters.pfcPauses,
        counters.ecnMarks,
        counters.maxQueueBytes,
        counters.timeouts,
        counters.pfcWatchdogTrips);
  }

  private Result.Energy energy(long endPs, TrafficCounters counters, double usefulFlops) {
    return power(endPs)
        .energy(
            counters.deliveredBytes,
            usefulFlops,
            plan.scenario().cluster().energy().thermal().peakC(plan.scenario().faults(), endPs));
  }

  public PowerTrace power(long endPs) {
    return new PowerTrace(plan.scenario().cluster(), meters(endPs), endPs);
  }

  /** Those of all shards in sum, with bins up to a time. */
  public BusyMeters meters(long endPs) {
    return BusyMeters.sum(
        outcome.reports().stream().map(ShardReport::meters).toList(), Math.max(1, endPs));
  }

  List<FaultImpacts.Impact> impacts() {
    return outcome.reports().stream().flatMap(report -> report.impacts().stream()).toList();
  }

  public Stream<ProgressLog.SpanRow> spans() {
    return outcome.reports().stream()
        .flatMap(report -> ProgressLog.SpanRow.unpack(report.spans()))
        .sorted(
            Comparator.comparingInt(ProgressLog.SpanRow::rank)
                .thenComparingLong(ProgressLog.SpanRow::fromPs));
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
  public JobAttempts job() {
    JobAttempts job =
        new JobAttempts(
            plan.scenario(),
            new HealthTimeline(plan.topology(), plan.scenario().faults()),
            plan.workload());
    outcome.ending().attemptEnds().forEach(job::recover);
    return job;
  }

  public List<RankRow> ranks() {
    return outcome.reports().stream()
        .flatMap(report -> report.ranks().stream())
        .sorted(Comparator.comparingInt(RankRow::rank))
        .toList();
  }

  /** The finished flows, in the order of their ids. */
  public Stream<FlowRow> flows() {
    return unorderedFlows().sorted(Comparator.comparingLong(FlowRow::id));
  }

  public Stream<PortRow> ports() {
    return outcome.reports().stream()
        .flatMap(report -> PortRow.unpack(report.ports()))
        .sorted(Comparator.comparingInt(PortRow::device).thenComparingInt(PortRow::port));
  }

  public Stream<FlowRow> unorderedFlows() {
    return outcome.reports().stream().flatMap(report -> FlowRow.unpack(report.flows()));
  }
}
