package weft.analysis.run;

import com.google.common.base.Suppliers;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.analysis.diagnosis.Evidence;
import weft.analysis.diagnosis.ExplainedPath;
import weft.analysis.diagnosis.JobAccount;
import weft.analysis.result.Result;
import weft.engine.core.ShardReport;
import weft.engine.path.CriticalPath;
import weft.engine.path.Culprits;
import weft.engine.path.Leg;
import weft.engine.path.LoggedMessages;
import weft.engine.path.PathWalk;
import weft.engine.path.PortRow;
import weft.engine.recovery.Allocation;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.JobAttempts;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.fault.Fault;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.trace.Script;
import weft.units.Time;
import weft.workload.core.PlacedJob;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadOutcome;

/** Gathers from a finished run what the {@link Diagnosis} of each job is drawn from. */
final class EvidenceCollector {
  private final FinishedRun run;
  private final Scenario scenario;
  private final JobAttempts attempts;
  private final Verdict verdict;
  private final List<PortRow> ports;
  private final List<Job> jobs = new ArrayList<>();
  private final Supplier<LoggedMessages> logs;
  private final Culprits culprits;
  private final BusyMeters meters;

  /** One job, with its times on the run's clock. {@code gpus} are all that it has had. */
  private record Job(
      int number,
      PlacedJob place,
      WorkloadOutcome outcome,
      WorkloadEvidence evidence,
      List<Allocation> allocations,
      BitSet gpus,
      long startPs) {
    long endPs() {
      return startPs + outcome.endPs();
    }

    long duePs() {
      return Math.max(startPs, evidence.duePs());
    }
  }

  EvidenceCollector(
      FinishedRun run, JobAttempts attempts, Verdict verdict, WorkloadOutcome achieved) {
    this.run = run;
    this.attempts = attempts;
    this.verdict = verdict;
    scenario = run.plan().scenario();
    ports = run.ports().toList();
    meters = run.meters(verdict.timePs());
    culprits = new Culprits(scenario, ports, run.impacts());
    logs =
        Suppliers.memoize(
            () ->
                new LoggedMessages(
                    run.outcome().reports().stream().map(ShardReport::messages).toList()));
    List<PlacedJob> places = attempts.jobs();
    ListMultimap<Integer, Allocation> allocations =
        Multimaps.index(attempts.allocations(), Allocation::job);
    for (WorkloadOutcome outcome : attempts.current().workload().outcomesOfJobs(achieved)) {
      int number = jobs.size();
      BitSet gpus = new BitSet();
      allocations.get(number).forEach(allocation -> allocation.gpus().forEach(gpus::set));
      jobs.add(
          new Job(
              number,
              places.get(number),
              outcome,
              places.get(number).workload().evidence(outcome),
              allocations.get(number),
              gpus,
              Math.min(verdict.timePs(), allocations.get(number).get(0).startPs())));
    }
  }

  List<JobAccount> accounts(TrafficCounters counters, List<Result.FaultReport> faults) {
    return jobs.stream()
        .map(
            job ->
                JobAccount.of(
                    job.place.name(),
                    job.outcome.status(),
                    job.place.workload().report(job.outcome),
                    evidenceOf(job, counters, faults),
                    Objects.requireNonNullElse(verdict.cycle(), List.of())))
        .toList();
  }

  List<Leg> explainedPath(Result result) {
    Job last = Collections.max(jobs, Comparator.comparingLong(Job::endPs));
    return ExplainedPath.of(pathOf(last), last.duePs(), result);
  }

  private Evidence evidenceOf(Job job, TrafficCounters counters, List<Result.FaultReport> faults) {
    boolean alone = jobs.size() == 1;
    int gpus = scenario.cluster().topology().gpus();
    List<FaultImpacts.Impact> impacts =
        run.impacts().stream()
            .filter(
                impact ->
                    alone
                        || job.gpus.intersects(BitSet.valueOf(impact.gpus()))
                        || job.allocations.get(0).isHitBy(scenario.faults().get(impact.fault())))
            .toList();
    Set<Integer> felt =
        impacts.stream().map(FaultImpacts.Impact::fault).collect(Collectors.toSet());
    return new Evidence(
        scenario,
        job.startPs,
        job.endPs(),
        job.outcome.completed(),
        pathOf(job),
        job.evidence,
        computePs(job),
        attempts.attempts().stream()
            .flatMap(each -> each.rewiring().stream())
            .mapToLong(change -> change.readyPs() - change.atPs())
            .sum(),
        counters,
        alone ? counters.busiestNvLinkPs : 0,
        meters,
        alone
            ? ports
            : ports.stream()
                .filter(
                    row ->
                        Math.min(row.device(), row.peer()) >= gpus
                            ? Math.max(row.device(), row.peer())
                                < scenario.cluster().topology().first(DeviceKind.STORAGE)
                            : job.gpus.get(Math.min(row.device(), row.peer())))
                .toList(),
        impacts,
        IntStream.range(0, faults.size())
            .mapToObj(
                fault ->
                    alone || felt.contains(fault) ? outagePs(job, fault, faults.get(fault)) : 0)
            .toList(),
        job.outcome.completed() && job.allocations.size() == 1
            ? Map.of()
            : new StallCosts(scenario.faults(), impacts, verdict).byFaultPs(job.allocations),
        bookingOf(job).map(booked -> Longs.asList(booked.faultDelaysPs())));
  }

  /**
   * The meters do not tell jobs apart, so one of several is taken to have computed what its
   * finished steps ask for.
   */
  private double computePs(Job job) {
    if (jobs.size() == 1) {
      return meters.compute().totalPs()
          / BusyMeters.FULL_SPEED
          / job.evidence.computingRanks().orElse(Math.max(1, job.outcome.ranks().size()));
    }
    Workload workload = job.place.workload();
    long steps =
        workload.repetitionsIn(job.outcome.rounds())
            + job.place.earlier().stream().mapToLong(workload::repetitionsKept).sum();
    return steps
        * workload.scripted().stream()
            .flatMap(own -> own.roundSchedule().step().scripts().stream())
            .mapToDouble(Script::gpuPs)
            .average()
            .orElse(0);
  }

  /** What came before the job's last restart, or before its last flow was due, is no part of it. */
  private CriticalPath pathOf(Job job) {
    if (job.place.spec().goesOnThroughFaults()) {
      return CriticalPath.of(List.of(), false);
    }
    long restartPs =
        job.allocations.stream()
            .flatMap(allocation -> allocation.restart().stream())
            .mapToLong(Attempt::startPs)
            .filter(ps -> ps < job.endPs())
            .max()
            .orElse(0);
    return bookingOf(job)
        .map(ShardReport.Booked::path)
        .orElseGet(
            () ->
                PathWalk.between(
                    Math.max(restartPs, job.duePs()),
                    job.endPs(),
                    logs.get(),
                    device -> jobs.size() == 1 || job.gpus.get(device),
                    culprits,
                    job.evidence::activityOf));
  }

  private Optional<ShardReport.Booked> bookingOf(Job job) {
    return run.outcome().reports().get(0).booked().stream().skip(job.number).findFirst();
  }

  /** The death of a spare is no outage. */
  private long outagePs(Job job, int position, Result.FaultReport report) {
    Fault fault = scenario.faults().get(position);
    if (report.happenedUs() == null
        || (fault.type().killsGpus()
            && job.allocations.stream().noneMatch(each -> each.isHitBy(fault)))) {
      return 0;
    }
    long untilPs =
        report.recoveredUs() == null ? verdict.timePs() : Time.ofMicros(report.recoveredUs()).ps();
    return untilPs - Time.ofMicros(report.happenedUs()).ps();
  }
}
