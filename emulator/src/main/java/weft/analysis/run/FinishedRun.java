package weft.analysis.run;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import weft.analysis.diagnosis.Diagnosis;
import weft.analysis.diagnosis.JobAccount;
import weft.analysis.energy.PowerTrace;
import weft.analysis.result.Result;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardReport.Audit;
import weft.engine.path.Leg;
import weft.engine.path.PortRow;
import weft.engine.plan.ReusePlan;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.JobAttempts;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.fault.HealthTimeline;
import weft.runtime.control.RunOutcome;
import weft.topology.DeviceKind;
import weft.transport.ChunkSizes;
import weft.units.Time;
import weft.workload.core.DetailTable;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.ProgressLog.FlowRow;
import weft.workload.progress.ProgressLog.RankRow;

/**
 * A run that has ended, with its shards' reports put together in an order that no partition
 * changes.
 */
public record FinishedRun(RunPlan plan, RunOutcome outcome, Duration wallTime) {

  /** A result, with the accounts that its diagnosis is drawn from. */
  public record Analysis(Result result, List<JobAccount> jobs) {}

  /** By the evidence of this run alone. {@link ReferenceRuns} adds what takes further runs. */
  public Result result() {
    return analyse().result;
  }

  /** Its figures alone, which take little memory to find. */
  public Result withoutDiagnosis() {
    JobAttempts job = job();
    return figures(job, Verdict.of(this, job, ranks()));
  }

  public Analysis analyse() {
    JobAttempts job = job();
    Verdict verdict = Verdict.of(this, job, ranks());
    Result plain = figures(job, verdict);
    if (plan.replays()) {
      return new Analysis(plain, List.of());
    }
    List<JobAccount> accounts =
        new EvidenceCollector(
                this, job, verdict, workloadOutcome(job, verdict.status(), verdict.timePs()))
            .accounts(counters(), plain.faults());
    return new Analysis(
        new Diagnosis(plan.scenario(), accounts, Optional.empty()).enterIn(plain), accounts);
  }

  private TrafficCounters counters() {
    TrafficCounters counters = new TrafficCounters();
    outcome.reports().forEach(report -> counters.add(report.counters()));
    return counters;
  }

  private Result figures(JobAttempts job, Verdict verdict) {
    TrafficCounters counters = counters();
    Workload workload = job.current().workload();
    JobHistory history = new JobHistory(plan.scenario(), job, verdict.timePs());
    WorkloadOutcome achieved = workloadOutcome(job, verdict.status(), verdict.timePs());
    List<Result.FaultReport> faults =
        new FaultTimeline(plan.scenario(), job.allocations(), impacts(), verdict.timePs())
            .reports();
    return new Result(
        Result.FORMAT,
        verdict.status(),
        verdict.reason(),
        plan.topology().gpus(),
        new Time(verdict.timePs()).micros(),
        null,
        String.format("%016x", counters.digest),
        Result.Payload.of(counters),
        network(counters),
        WorkloadBlock.of(
            workload
                .report(achieved)
                .map(
                    report ->
                        audit()
                            .map(Audit::endsAlonePs)
                            .filter(ends -> ends.length > 0)
                            .map(report::withEndsAlone)
                            .orElse(report))),
        faults,
        history.restarts(),
        history.reconfigurations(),
        history.phases(verdict.status().equals(Result.COMPLETED)),
        energy(verdict.timePs(), counters, history.usefulFlops(achieved)),
        verdict.cycle(),
        null,
        null,
        null,
        null,
        plan.scenario().warnings().isEmpty() ? null : plan.scenario().warnings(),
        engine(counters));
  }

  /** The tables that the workload adds to the run folder of this run's result. */
  public List<DetailTable> workloadTables(Result result) {
    JobAttempts job = job();
    return job.current()
        .workload()
        .tables(workloadOutcome(job, result.status(), Time.ofMicros(result.timeUs()).ps()));
  }

  /**
   * The critical path of the job that ends last, as the diagnosis in this run's result explains it.
   */
  public List<Leg> criticalPath(Result result) {
    if (plan.replays()) {
      return List.of();
    }
    JobAttempts job = job();
    Verdict verdict = Verdict.of(this, job, ranks());
    return new EvidenceCollector(
            this, job, verdict, workloadOutcome(job, verdict.status(), verdict.timePs()))
        .explainedPath(result);
  }

  private WorkloadOutcome workloadOutcome(JobAttempts job, String status, long endPs) {
    Attempt attempt = job.current();
    return new WorkloadOutcome(
        status,
        attempt.gpus(),
        attempt.progress().beganPs(),
        attempt.startPs(),
        endPs,
        ranks(),
        this::unorderedFlows,
        () ->
            outcome.reports().stream()
                .flatMap(report -> ProgressLog.SpanRow.unpack(report.spans())),
        audit().map(Audit::replay));
  }

  private Optional<Audit> audit() {
    return outcome.reports().stream().map(ShardReport::audit).filter(Objects::nonNull).findFirst();
  }

  private Result.Engine engine(TrafficCounters counters) {
    Optional<Audit> audit = audit();
    return new Result.Engine(
        counters.chunkHops,
        wallTime.toMillis() / 1e3,
        outcome.jvms(),
        outcome.threads(),
        outcome.reports().stream().mapToInt(ShardReport::actors).sum(),
        outcome.exchangeStats().rounds(),
        outcome.exchangeStats().busiestHops(),
        outcome.exchangeStats().exchangedBytes(),
        plan.reuse().isPresent() ? Boolean.TRUE : null,
        plan.reuse().map(ReusePlan::mirroredRails).filter(rails -> rails > 1).orElse(null),
        plan.reuse()
            .map(reuse -> reuse.wholeRounds() ? Result.Engine.ROUNDS : Result.Engine.OPERATIONS)
            .orElse(null),
        audit
            .map(
                own ->
                    WorkloadReport.rounded(
                        Math.min(
                            1, own.emulatedBytes() / Math.max(1, counters.allDeliveredBytes()))))
            .orElse(null),
        audit.map(own -> WorkloadReport.rounded(Math.min(1, own.error()))).orElse(null));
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
        counters.pfcWatchdogTrips,
        counters.trimmedPackets);
  }

  private Result.Energy energy(long endPs, TrafficCounters counters, double usefulFlops) {
    return power(endPs)
        .energy(
            counters.allDeliveredBytes(),
            usefulFlops,
            plan.scenario().cluster().energy().thermal().peakC(plan.scenario().faults(), endPs));
  }

  public PowerTrace power(long endPs) {
    return new PowerTrace(plan.scenario().cluster(), meters(endPs), endPs);
  }

  /** The meters of all shards, summed, with bins that reach a time. */
  public BusyMeters meters(long endPs) {
    return BusyMeters.sum(
        outcome.reports().stream().map(ShardReport::meters).toList(), Math.max(1, endPs));
  }

  List<FaultImpacts.Impact> impacts() {
    return outcome.reports().stream().flatMap(report -> report.impacts().stream()).toList();
  }

  /** What the optical switches did. */
  public List<Result.Reconfiguration> reconfigurations() {
    return plan.topology().count(DeviceKind.OCS) == 0
        ? List.of()
        : Objects.requireNonNull(
            new JobHistory(plan.scenario(), job(), outcome.ending().atPs()).reconfigurations());
  }

  /** The job's attempts, replayed up to the end of the run. */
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
        .sorted(PortRow.ORDER);
  }

  public Stream<FlowRow> unorderedFlows() {
    return outcome.reports().stream().flatMap(report -> FlowRow.unpack(report.flows()));
  }
}
