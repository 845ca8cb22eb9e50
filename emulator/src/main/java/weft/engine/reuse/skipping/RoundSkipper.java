package weft.engine.reuse.skipping;

import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.core.BookedPort;
import weft.engine.core.LocalShards;
import weft.engine.core.Shard;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardReport.Audit;
import weft.engine.core.ShardSample;
import weft.engine.core.StateCodec;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.JobStanding;
import weft.engine.reuse.route.FabricState;
import weft.engine.reuse.route.PortIndex;
import weft.event.TrafficCounters;
import weft.fault.Fault;
import weft.units.Time;
import weft.workload.core.PlacedJob;
import weft.workload.progress.RoundGate;

/**
 * Watches the rounds of all jobs as they are emulated together. Once their paces are steady it
 * parks the ranks, books the rounds up to the next change, and lets them go on from there. Queue
 * pairs and waiting jobs keep their state meanwhile. What it decides depends on emulated times
 * alone.
 */
public final class RoundSkipper implements Skipping {
  /** While paces disagree, emulation goes on up to this much work, or this share of the payload. */
  private static final long PATIENT_HOPS = 12_000_000;

  private static final double PATIENT_SHARE = 0.04;

  /** A job that has not moved for so long, nor for a cycle, waits for a timeout or a repair. */
  private static final long QUIET_PS = 1_000_000_000;

  private final RunPlan plan;
  private final PortIndex index;
  private final SkippedTraffic traffic;
  private final SampledJobs sampled;
  private final Map<Integer, SkippingJob> jobs = new TreeMap<>();
  private final Map<Integer, SkippingJob> byRank = new HashMap<>();
  private final List<RoundGate.CycleEnd> ends = new ArrayList<>();
  private FaultChanges changes;
  private int attemptEnds = -1;
  private long duePs = Time.NEVER_PS;
  private long hops;
  private boolean hasSkipped;
  private double earlierError;

  /** When the conditions last changed, and when faults will next change them. */
  private long changedPs;

  private long faultChangePs;
  private long followedPs;
  private long disturbedPs;

  /** The jobs that wait, with the times at which they last moved. */
  private Map<Integer, Long> waiting = new TreeMap<>();

  /** When the last skip was ordered, and when its last job came back. */
  private long orderedPs = -1;

  private long allBackPs;
  private boolean endsAJob;

  /** The figures when every active job had ended a cycle under the present conditions. */
  private @Nullable Congestion atStart;

  private long measuredFromPs;
  private int judgedCycles;

  public RoundSkipper(RunPlan plan) {
    this.plan = plan;
    index = new PortIndex(plan);
    traffic = new SkippedTraffic(index);
    sampled = new SampledJobs(plan, index);
    changes = FaultChanges.of(plan.scenario(), plan.scenario().faults());
    faultChangePs = changes.nextPs(0);
  }

  /**
   * The skipper that was saved; empty if it has skipped past a fault that the plan has gained
   * since.
   */
  public static Optional<Skipping> restore(byte[] saved, RunPlan plan) {
    RoundSkipper skipper =
        StateCodec.read(saved, given(plan, new PortIndex(plan)), RoundSkipper.class);
    if (skipper.hasSkipped && !skipper.changes.faults().equals(plan.scenario().faults())) {
      return Optional.empty();
    }
    skipper.setFaults(plan.scenario().faults());
    return Optional.of(skipper);
  }

  @Override
  public byte[] save() {
    return StateCodec.write(this, given(plan, index));
  }

  private static List<Object> given(RunPlan plan, PortIndex index) {
    return List.of(plan, index);
  }

  @Override
  public long duePs() {
    return duePs;
  }

  @Override
  public boolean hasSkipped() {
    return hasSkipped;
  }

  @Override
  public void setFaults(List<Fault> faults) {
    changes = FaultChanges.of(plan.scenario(), faults);
    faultChangePs = changes.nextPs(followedPs);
    sampled.follow(changes);
  }

  @Override
  public boolean act(LocalShards localShards, long nowPs, long roundHops) {
    hops += roundHops;
    sampled.look(localShards, nowPs, hops, changes, traffic);
    boolean interrupted =
        followAttempts(localShards) || (duePs != Time.NEVER_PS && hasAWaitingJobMoved(localShards));
    if (interrupted) {
      waiting.clear();
      jobs.values().forEach(job -> job.cutShort(localShards, nowPs));
      disturb(nowPs);
    }
    boolean cycleEnded = takeEnds(localShards);
    if (!cycleEnded && !interrupted && nowPs < duePs) {
      return false;
    }
    for (SkippingJob job : jobs.values()) {
      if (job.duePs() <= nowPs) {
        job.resume(localShards, Math.max(nowPs, localShards.any().roundEndPs()))
            .ifPresent(traffic::close);
        allBackPs = Longs.max(allBackPs, nowPs, job.times.lastEndPs());
      }
    }
    if (cycleEnded && jobs.values().stream().noneMatch(SkippingJob::isSkipping)) {
      review(localShards, nowPs);
    }
    localShards.refresh();
    duePs = jobs.values().stream().mapToLong(SkippingJob::duePs).min().orElse(Time.NEVER_PS);
    return interrupted;
  }

  @Override
  public void creditUntil(LocalShards localShards, long nowPs) {
    traffic.setOpen(
        Stream.concat(
                jobs.values().stream().flatMap(job -> job.creditUntil(localShards, nowPs).stream()),
                sampled.open(localShards, nowPs).stream())
            .toList());
  }

  @Override
  public BookedPort bookedAt(int device, int port) {
    return traffic.at(device, port);
  }

  @Override
  public double bookedBytes() {
    return traffic.counters().bookedBytes;
  }

  @Override
  public List<ShardSample> completeSample(List<ShardSample> parts) {
    parts.set(0, parts.get(0).plus(traffic.counters(), traffic.computePs()));
    return parts;
  }

  @Override
  public List<ShardReport> report(
      LocalShards localShards, long nowPs, Function<Shard, ShardReport> ofShard) {
    traffic.setOpen(List.of());
    sampled.close(localShards, nowPs, traffic);
    for (SkippingJob job : jobs.values()) {
      job.creditUntil(localShards, nowPs).ifPresent(traffic::close);
      job.stop(localShards, nowPs);
    }
    double error =
        jobs.values().stream()
            .mapToDouble(job -> job.errorBy(job.isSkipping() ? nowPs : job.times.lastEndPs()))
            .reduce(Math.max(earlierError, sampled.errorBy(localShards, nowPs)), Math::max);
    Congestion emulated = Congestion.of(localShards, index);
    return traffic.complete(
        localShards.each(ofShard),
        emulated,
        new Audit(error, emulated.deliveredBytes, new long[0], null));
  }

  /** Takes note of each job's new attempt. Returns whether there is one. */
  private boolean followAttempts(LocalShards localShards) {
    if (localShards.any().attempts().endCount() == attemptEnds) {
      return false;
    }
    attemptEnds = localShards.any().attempts().endCount();
    List<PlacedJob> placed = localShards.any().jobs();
    for (int number = 0; number < placed.size(); number++) {
      PlacedJob job = placed.get(number);
      SkippingJob before = jobs.get(number);
      if (job.workload().scripted().isPresent()
          && (before == null || before.startPs != job.startPs())) {
        earlierError = Math.max(earlierError, before == null ? 0 : before.errorBy(job.startPs()));
        SkippingJob next = new SkippingJob(job);
        jobs.put(number, next);
        next.ranks().forEach(rank -> byRank.put(rank, next));
      }
    }
    return true;
  }

  private boolean hasAWaitingJobMoved(LocalShards localShards) {
    return waiting.entrySet().stream()
        .anyMatch(
            job ->
                progressPs(localShards, localShards.any().jobs().get(job.getKey()))
                    > job.getValue());
  }

  private static long progressPs(LocalShards localShards, PlacedJob job) {
    long latestPs = job.startPs();
    for (Shard shard : localShards.shards()) {
      TrafficCounters counters = shard.insight().counters();
      for (int gpu : job.gpus()) {
        latestPs = Math.max(latestPs, counters.progressPsOf(gpu));
      }
    }
    return latestPs;
  }

  /** Returns whether some job has ended a cycle on all of its ranks. */
  private boolean takeEnds(LocalShards localShards) {
    for (Shard shard : localShards.shards()) {
      shard.gates().takeEnds(ends);
    }
    if (ends.isEmpty()) {
      return false;
    }
    ends.sort(Comparator.comparingLong(RoundGate.CycleEnd::cycles));
    boolean any = false;
    for (RoundGate.CycleEnd end : ends) {
      SkippingJob job = byRank.get(end.rank());
      if (job != null && end.atPs() >= job.startPs && job.times.add(end)) {
        job.onCycle(localShards, duePs == Time.NEVER_PS ? allBackPs : Time.NEVER_PS);
        any = true;
      }
    }
    ends.clear();
    return any;
  }

  /** Something other than the end of a job has changed the conditions. */
  private void disturb(long atPs) {
    disturbedPs = Math.max(disturbedPs, atPs);
    changedPs = Math.max(changedPs, atPs);
  }

  /** Finds who is active under which conditions, and skips if their paces allow. */
  private void review(LocalShards localShards, long nowPs) {
    long calmUntilPs = disturbedPs > orderedPs ? disturbedPs : faultChangePs;
    for (; faultChangePs <= nowPs; faultChangePs = changes.nextPs(faultChangePs)) {
      disturb(faultChangePs);
      followedPs = faultChangePs;
    }
    if (!endsAJob) {
      jobs.values()
          .forEach(job -> job.settleWarmUp(localShards, job.lastCyclePs(), allBackPs, calmUntilPs));
    }
    List<PlacedJob> placed = localShards.any().jobs();
    List<JobStanding> standings = localShards.standings();
    Map<Integer, Long> waitedBefore = waiting;
    waiting = new TreeMap<>();
    List<Integer> active = new ArrayList<>();
    long changePs =
        Math.min(faultChangePs, localShards.any().attempts().nextPlannedRestartPs(nowPs));
    for (int number = 0; number < placed.size(); number++) {
      long startPs = placed.get(number).startPs();
      long progressPs = standings.get(number).progressPs();
      SkippingJob job = jobs.get(number);
      if (standings.get(number).done()) {
        changedPs = Math.max(changedPs, progressPs);
      } else if (startPs > nowPs) {
        changePs = Math.min(changePs, startPs);
      } else if (nowPs - progressPs
          > Math.max(QUIET_PS, job == null ? 0 : job.times.lastCyclePs())) {
        waiting.put(number, progressPs);
        disturb(progressPs);
      } else {
        active.add(number);
        disturb(waitedBefore.containsKey(number) ? nowPs : startPs);
      }
    }
    if (!active.isEmpty() && jobs.keySet().containsAll(active) && !changes.bouncesAt(nowPs)) {
      measure(localShards, nowPs, active, changePs);
    }
  }

  private void measure(LocalShards localShards, long nowPs, List<Integer> active, long changePs) {
    List<SkippingJob> measured =
        active.stream().map(number -> Objects.requireNonNull(jobs.get(number))).toList();
    measured.forEach(job -> job.times.forgetBefore(Math.max(changedPs, allBackPs)));
    long fromPs = measured.stream().mapToLong(job -> job.times.firstEndPs()).max().orElseThrow();
    if (fromPs == Time.NEVER_PS) {
      return;
    }
    if (fromPs != measuredFromPs || atStart == null) {
      measuredFromPs = fromPs;
      atStart = Congestion.of(localShards, index);
      judgedCycles = 0;
    }
    List<CycleTimes.Pace> paces =
        measured.stream().map(job -> job.times.paceSince(fromPs)).toList();
    int cycles = paces.stream().mapToInt(CycleTimes.Pace::cycles).min().orElseThrow();
    if (cycles == judgedCycles) {
      return;
    }
    judgedCycles = cycles;
    boolean audits = orderedPs >= changedPs;
    for (int at = 0; at < measured.size(); at++) {
      measured
          .get(at)
          .settleWarmUp(
              localShards,
              paces.get(at).cyclePs(),
              allBackPs,
              disturbedPs > orderedPs ? 0 : Time.NEVER_PS);
      if (audits && cycles == 1) {
        measured.get(at).audit(paces.get(at).cyclePs());
      }
    }
    boolean patient = isPatient(localShards, measured);
    SkipPlan skip = new SkipPlan(measured, paces, nowPs, changePs, changedPs, patient);
    // One cycle will do to confirm a pace, or to follow the end of a rival where more are dear.
    if (cycles > 1 || audits || (!patient && orderedPs >= disturbedPs)) {
      skip.cycles().ifPresent(counts -> order(localShards, active, skip, counts));
    }
  }

  /**
   * Whether more emulation costs little. A first skip that is shorter than what went before would
   * save little too.
   */
  private boolean isPatient(LocalShards localShards, List<SkippingJob> measured) {
    return hops < PATIENT_HOPS
        || (double) localShards.counters().deliveredBytes < PATIENT_SHARE * traffic.closedBytes()
        || (!hasSkipped
            && measured.stream().allMatch(job -> job.cyclesToSkip() < 2 * job.times.ended()));
  }

  private void order(LocalShards localShards, List<Integer> active, SkipPlan skip, long[] counts) {
    Congestion congestion =
        Congestion.of(localShards, index).add(Objects.requireNonNull(atStart), -1);
    FabricState state = new FabricState(plan.scenario(), index, changes.activeAt(skip.nowPs()));
    List<PlacedJob> placed = localShards.any().jobs();
    endsAJob = false;
    for (int at = 0; at < counts.length; at++) {
      SkippingJob job = skip.jobs().get(at);
      endsAJob |= counts[at] == job.cyclesToSkip();
      job.order(
          localShards,
          counts[at],
          skip.paces().get(at).cyclePs(),
          skip.error(at),
          new SkippingJob.Sample(
              CycleTraffic.of(placed.get(active.get(at)), plan, state),
              congestion,
              measuredFromPs,
              skip.nowPs()));
    }
    orderedPs = skip.nowPs();
    hasSkipped = true;
  }
}
