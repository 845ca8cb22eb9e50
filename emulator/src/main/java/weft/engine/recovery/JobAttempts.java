package weft.engine.recovery;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import weft.fault.CircuitTimeline;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.input.Words;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.JobPhase;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.RecoverySpec.Policy;
import weft.scenario.spec.Scenario;
import weft.topology.OpticalPod;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.workload.core.PlacedJob;
import weft.workload.core.SeveralJobs;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;
import weft.workload.placement.Placement;
import weft.workload.progress.ProgressLog;

/**
 * The attempts of a job. Of several jobs, each stall of one begins an attempt in which the others
 * go on. The attempts follow from the stalls alone, so every shard keeps an equal copy.
 */
public final class JobAttempts {
  /** Traffic in flight has drained after this many crossings of a circuit. */
  private static final int CROSSINGS_TO_DRAIN = 4;

  private final Scenario scenario;
  private final HealthTimeline health;
  private final List<Attempt> attempts = new ArrayList<>();
  private final List<AttemptEnd> ends = new ArrayList<>();
  private final RestartPlanner planner;

  public JobAttempts(Scenario scenario, HealthTimeline health, Workload workload) {
    this.scenario = scenario;
    this.health = health;
    add(
        0,
        scenario
            .workload()
            .placement()
            .orElseGet(() -> IntStream.range(0, scenario.ranks()).boxed().toList()),
        new Attempt.Progress(0, 0, List.of(), false),
        workload,
        scenario.cluster().topology().slice(),
        Optional.empty());
    planner = new RestartPlanner(scenario, health);
  }

  /** One for each job, from the GPUs that it began on. Each is made when it is read. */
  private List<RestartRule> rules() {
    Topology topology = scenario.cluster().topology();
    List<PlacedJob> first = jobsIn(attempts.get(0));
    int idleGpus = topology.gpus() - first.stream().mapToInt(job -> job.gpus().size()).sum();
    return Lists.transform(
        first,
        job ->
            new RestartRule(
                scenario.recovery().policy(),
                job.spec(),
                RestartRule.setOf(job.gpus()),
                idleGpus,
                topology));
  }

  public HealthTimeline health() {
    return health;
  }

  public Attempt current() {
    return attempts.get(attempts.size() - 1);
  }

  public List<Attempt> attempts() {
    return Collections.unmodifiableList(attempts);
  }

  /** How each attempt ended. */
  public List<AttemptEnd> ends() {
    return new ArrayList<>(ends);
  }

  public int endCount() {
    return ends.size();
  }

  public boolean hasNextPhase() {
    return current().progress().phase() + 1 < scenario.phases().size();
  }

  /** Why the policy could not go on after the last stall; empty under {@code abort}. */
  public String whyNoRestart() {
    return planner.whyNoRestart();
  }

  /**
   * The first time after {@code ps} at which a job may restart to grow, or for a drain; never, if
   * none may.
   */
  public long nextPlannedRestartPs(long ps) {
    long drainPs = planner.nextDrainPs(ps);
    if (!scenario.recovery().policy().shrinks()) {
      return drainPs;
    }
    return Streams.zip(
            jobs().stream(), rules().stream(), (job, rule) -> planner.nextLookPs(job, rule, ps))
        .reduce(drainPs, Math::min);
  }

  /** Whether a job that has yet to finish does so at a time. */
  public boolean restartsAt(int job, long ps) {
    return (scenario.recovery().policy().shrinks()
            && planner.grows(jobs().get(job), rules().get(job), ps))
        || (planner.nextDrainPs(ps - 1) == ps
            && current().slice().isEmpty()
            && planner.leavesDrained(jobs().get(job), rules().get(job), takenGpus(), ps));
  }

  private BitSet takenGpus() {
    return current().workload() instanceof SeveralJobs several ? several.heldGpus() : new BitSet();
  }

  /**
   * Whether the same stalls would have led to the same attempts under other faults. They depend on
   * the repairs that are due.
   */
  public boolean holdUnder(List<Fault> faults) {
    if (ends.isEmpty() || scenario.recovery().policy() == Policy.ABORT) {
      return true;
    }
    JobAttempts again =
        new JobAttempts(
            scenario,
            new HealthTimeline(scenario.cluster().topology(), faults),
            attempts.get(0).workload());
    for (AttemptEnd end : ends) {
      if (end.reason() == AttemptEnd.Reason.PLANNED && !again.restartsAt(end.job(), end.atPs())) {
        return false;
      }
      again.recover(end);
      Attempt own = attempts.get(Math.min(again.ends.size(), attempts.size() - 1));
      if (again.current().startPs() != own.startPs()
          || !again.current().members().equals(own.members())) {
        return false;
      }
    }
    return true;
  }

  /** The GPUs of an allocation that are dead or cut off at a time. */
  public List<Integer> lostAt(Allocation allocation, long ps) {
    BitSet usable = UsableGpus.at(scenario, health, ps);
    return allocation.gpus().stream().filter(gpu -> !usable.get(gpu)).toList();
  }

  /** The allocations of all jobs. Those of one job are in order. */
  public List<Allocation> allocations() {
    List<Allocation> allocations = new ArrayList<>();
    int jobs = jobs().size();
    for (int job = 0; job < jobs; job++) {
      Optional<Attempt> begun = Optional.of(attempts.get(0));
      for (int at = 0; at < ends.size() && begun.isPresent(); at++) {
        if (ends.get(at).job() == job) {
          Optional<Attempt> next =
              attempts.stream().skip(at + 1L).findFirst().filter(Attempt::startsRanks);
          allocations.add(allocation(job, begun.get(), Optional.of(ends.get(at)), next));
          begun = next;
        }
      }
      if (begun.isPresent()) {
        allocations.add(allocation(job, begun.get(), Optional.empty(), Optional.empty()));
      }
    }
    return allocations;
  }

  private Allocation allocation(
      int job, Attempt begun, Optional<AttemptEnd> end, Optional<Attempt> next) {
    PlacedJob placed = jobsIn(begun).get(job);
    return new Allocation(job, placed.startPs(), placed.gpus(), end, next);
  }

  /** The latest attempt at each job. */
  public List<PlacedJob> jobs() {
    List<PlacedJob> jobs = jobsIn(current());
    return ends.size() < attempts.size()
        ? jobs
        : List.of(jobs.get(0).failedAt(ends.get(ends.size() - 1).atPs()));
  }

  private List<PlacedJob> jobsIn(Attempt attempt) {
    return attempt
        .workload()
        .jobs(
            PlacedJob.alone(
                scenario.phases().get(attempt.progress().phase()).workload(),
                attempt.workload(),
                attempt.gpus(),
                attempt.startPs(),
                attempt.progress().earlier()));
  }

  /** The repetitions of the phase that count for each rank, over all attempts. */
  public ToLongFunction<ProgressLog.RankRow> repetitionsDone() {
    PlacedJob[] byRank = new PlacedJob[current().gpus().size()];
    jobs().forEach(job -> job.ranks().forEach(rank -> byRank[rank] = job));
    return rank -> {
      PlacedJob job = byRank[rank.rank()];
      return job.workload().repetitionsIn(rank.rounds().count())
          + job.earlier().stream().mapToLong(job.workload()::repetitionsKept).sum();
    };
  }

  /** How often the job has been started again. */
  public int restarts() {
    return (int) attempts.stream().filter(Attempt::startsRanks).count()
        - 1
        - current().progress().phase();
  }

  /** Begins the next phase, or applies the policy. Returns whether there is a new attempt. */
  public boolean recover(AttemptEnd asked) {
    AttemptEnd end =
        asked.stalled()
            ? new AttemptEnd(
                asked.atPs(),
                asked.reached(),
                planner.keepsAReplica(jobs().get(asked.job()), asked.atPs())
                    ? AttemptEnd.Reason.REPLICA_LOST
                    : AttemptEnd.Reason.STALL,
                asked.job())
            : asked;
    ends.add(end);
    Policy policy = scenario.recovery().policy();
    if (end.phaseOver()) {
      beginNextPhase(end.atPs());
    } else if (current().workload() instanceof SeveralJobs several) {
      turnJob(end, several);
    } else if (policy == Policy.SPARE && current().slice().isPresent()) {
      swapCubes(end, current().slice().get());
    } else {
      moveRanks(end);
    }
    return attempts.size() > ends.size();
  }

  private void beginNextPhase(long endedPs) {
    ClusterSpec cluster = scenario.cluster();
    Attempt last = current();
    int phase = last.progress().phase() + 1;
    // The other devices learn of the end one hop later.
    long atPs = endedPs + cluster.linkLatency().ps() + cluster.switchLatency().ps();
    Optional<Slice> slice =
        last.slice()
            .map(before -> scenario.phases().get(phase).slice().orElseThrow().on(before.cubes()));
    Optional<CircuitTimeline.Change> rewiring =
        slice
            .filter(next -> !next.toString().equals(last.slice().orElseThrow().toString()))
            .map(next -> rewiring(atPs, next, last.slice().orElseThrow() + " to " + next));
    long startPs = rewiring.map(CircuitTimeline.Change::readyPs).orElse(atPs);
    start(
        startPs,
        last.gpus(),
        new Attempt.Progress(phase, startPs, List.of(), last.progress().relocated()),
        slice,
        rewiring);
  }

  private void swapCubes(AttemptEnd end, Slice slice) {
    planner
        .cubesFor(jobsIn(current()).get(0), end, slice)
        .ifPresent(
            grant -> {
              Slice next = grant.hardware();
              List<String> swaps =
                  IntStream.range(0, slice.cubes().size())
                      .filter(at -> !slice.cubes().get(at).equals(next.cubes().get(at)))
                      .mapToObj(
                          at ->
                              "cube/" + next.cubes().get(at) + " for cube/" + slice.cubes().get(at))
                      .toList();
              Optional<CircuitTimeline.Change> rewiring =
                  swaps.isEmpty()
                      ? Optional.empty()
                      : Optional.of(rewiring(grant.atPs(), next, Words.some(swaps)));
              start(
                  rewiring.map(CircuitTimeline.Change::readyPs).orElse(grant.atPs())
                      + scenario.recovery().restart().ps(),
                  next.chips(),
                  after(end, false),
                  Optional.of(next),
                  rewiring);
            });
  }

  private void moveRanks(AttemptEnd end) {
    PlacedJob job = jobsIn(current()).get(0);
    planner
        .gpusFor(job, end, rules().get(0), new BitSet())
        .ifPresent(
            grant ->
                start(
                    grant.atPs() + restartPs(job, end),
                    grant.hardware(),
                    after(
                        end,
                        !(job.spec().suitsAnyNodes()
                            && new Placement(scenario.cluster().topology(), grant.hardware())
                                .keepsNodes())),
                    current().slice(),
                    Optional.empty()));
  }

  /** Restarts one of several jobs, or gives it up. */
  private void turnJob(AttemptEnd end, SeveralJobs jobs) {
    PlacedJob stopped = jobsIn(current()).get(end.job());
    Optional<RestartPlanner.Grant<List<Integer>>> grant =
        planner.gpusFor(stopped, end, rules().get(end.job()), jobs.heldGpus());
    List<Integer> gpus = grant.map(RestartPlanner.Grant::hardware).orElse(List.of());
    long startPs = grant.map(own -> own.atPs() + restartPs(stopped, end)).orElse(end.atPs());
    Workload next =
        gpus.isEmpty()
            ? jobs.failed(end.job(), end.atPs())
            : jobs.restarted(end.job(), end.of(stopped.gpus().size()), gpus, startPs);
    BitSet members = new BitSet();
    next.jobs(stopped).stream()
        .filter(job -> !job.failed())
        .forEach(job -> job.gpus().forEach(members::set));
    attempts.add(
        new Attempt(
            attempts.size(),
            startPs,
            IntStream.range(0, scenario.cluster().topology().gpus()).boxed().toList(),
            members,
            current().progress(),
            next,
            current().slice(),
            Optional.empty(),
            Optional.of(new Attempt.JobTurn(stopped.name(), stopped.gpus(), gpus))));
  }

  /**
   * A planned restart saves the work first. The replicas of an elastic job only form new groups.
   */
  private long restartPs(PlacedJob job, AttemptEnd end) {
    RecoverySpec recovery = scenario.recovery();
    if (recovery.policy() == Policy.ELASTIC && end.reason() != AttemptEnd.Reason.STALL) {
      return recovery.regroup().ps();
    }
    return recovery.restart().ps()
        + (end.reason() == AttemptEnd.Reason.PLANNED
            ? job.spec().savingTime().orElseThrow().ps()
            : 0);
  }

  private Attempt.Progress after(AttemptEnd end, boolean relocated) {
    Attempt.Progress progress = current().progress();
    return new Attempt.Progress(
        progress.phase(),
        progress.beganPs(),
        end.of(current().gpus().size()).after(progress.earlier()),
        relocated);
  }

  private CircuitTimeline.Change rewiring(long atPs, Slice next, String change) {
    ClusterSpec cluster = scenario.cluster();
    ClusterSpec.NvLink links = cluster.nvlink().orElseThrow();
    long settledPs = atPs + cluster.ocs().mirrorTime().ps();
    long linkUpPs =
        Math.max(
            cluster.ocs().linkUpTime().ps(),
            CROSSINGS_TO_DRAIN * (links.latency().ps() + links.fibreLatency().ps()));
    return new CircuitTimeline.Change(
        atPs,
        settledPs,
        settledPs + linkUpPs,
        ((OpticalPod) cluster.topology()).circuitsMoved(current().slice().orElseThrow(), next),
        change);
  }

  private void start(
      long startPs,
      List<Integer> gpus,
      Attempt.Progress progress,
      Optional<Slice> slice,
      Optional<CircuitTimeline.Change> rewiring) {
    JobPhase phase = scenario.phases().get(progress.phase());
    add(
        startPs,
        gpus,
        progress,
        Workload.of(
            phase.workload(),
            new WorkloadRequest(
                scenario,
                phase.slice(),
                gpus.size(),
                scenario.cluster().topology().gpusPerNode(),
                progress.earlier(),
                progress.relocated(),
                0)),
        slice,
        rewiring);
  }

  private void add(
      long startPs,
      List<Integer> gpus,
      Attempt.Progress progress,
      Workload workload,
      Optional<Slice> slice,
      Optional<CircuitTimeline.Change> rewiring) {
    attempts.add(
        new Attempt(
            attempts.size(),
            startPs,
            gpus,
            RestartRule.setOf(gpus),
            progress,
            workload,
            slice,
            rewiring,
            Optional.empty()));
  }
}
