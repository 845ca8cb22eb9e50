package weft.engine.reuse.skipping;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import weft.engine.core.LocalShards;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.JobStanding;
import weft.engine.reuse.route.FabricState;
import weft.engine.reuse.route.PortIndex;
import weft.fault.Fault;
import weft.units.Time;
import weft.workload.core.PlacedJob;
import weft.workload.progress.BookedOperations;

/**
 * Looks after the jobs that book operations themselves, as serving does its exchanges. It puts
 * their bytes on the ports, and tells them when other jobs are on the fabric.
 */
final class SampledJobs {
  /** It looks about so often in the time that has passed so far, and at most this often. */
  private static final int LOOKS = 256;

  private static final long SHORTEST_GAP_PS = 100_000_000;

  /**
   * Past this work beside other jobs, operations are sampled there too. The audit's error then
   * includes that time.
   */
  private static final long MOST_HOPS_BESIDE_RIVALS = 1_000_000_000;

  private final RunPlan plan;
  private final PortIndex index;
  private final Map<BookedOperations.Key, CycleTraffic> routed = new HashMap<>();
  private List<Fault> routedUnder = List.of();
  private long lookedPs;
  private long duePs;
  private long faultChangePs;
  private boolean missesRivals;
  private long missedPs;

  SampledJobs(RunPlan plan, PortIndex index) {
    this.plan = plan;
    this.index = index;
  }

  /** Closes what has been booked, if it is time to look again. */
  void look(
      LocalShards localShards,
      long nowPs,
      long hops,
      FaultChanges changes,
      SkippedTraffic traffic) {
    if (nowPs < duePs && (duePs == Time.NEVER_PS || nowPs < faultChangePs)) {
      return;
    }
    List<PlacedJob> jobs = localShards.any().jobs();
    if (jobs.stream().noneMatch(job -> job.workload().booksOperations())) {
      duePs = Time.NEVER_PS;
      return;
    }
    close(localShards, nowPs, traffic);
    List<Fault> active = changes.activeAt(nowPs);
    if (!active.equals(routedUnder)) {
      routed.clear();
      routedUnder = active;
    }
    List<JobStanding> standings = jobs.size() == 1 ? List.of() : localShards.standings();
    duePs = nowPs + Math.max(SHORTEST_GAP_PS, nowPs / LOOKS);
    follow(changes);
    boolean hasRivals =
        IntStream.range(0, standings.size())
            .anyMatch(
                job ->
                    !jobs.get(job).workload().booksOperations()
                        && !standings.get(job).done()
                        && jobs.get(job).startPs() < duePs);
    missesRivals = hasRivals && hops > MOST_HOPS_BESIDE_RIVALS;
    localShards
        .shards()
        .forEach(shard -> shard.gates().booked().setHasRivals(hasRivals && !missesRivals));
  }

  /** Takes the faults, at whose changes the routes change. */
  void follow(FaultChanges changes) {
    faultChangePs = changes.nextPs(lookedPs);
  }

  void close(LocalShards localShards, long nowPs, SkippedTraffic traffic) {
    open(localShards, nowPs).forEach(traffic::close);
    localShards.shards().forEach(shard -> shard.gates().booked().clear());
    missedPs += missesRivals ? nowPs - lookedPs : 0;
    lookedPs = nowPs;
  }

  /** What has been booked since the last look. */
  List<SkippedTraffic.Stretch> open(LocalShards localShards, long nowPs) {
    Map<BookedOperations.Key, Double> times = new TreeMap<>();
    localShards.shards().forEach(shard -> times.putAll(shard.gates().booked().times()));
    return times.entrySet().stream()
        .map(
            each ->
                new SkippedTraffic.Stretch(
                    routed.computeIfAbsent(each.getKey(), key -> route(localShards, key)),
                    each.getValue(),
                    Math.min(lookedPs, nowPs - 1),
                    nowPs,
                    new Congestion()))
        .toList();
  }

  /** The share of the time until now by which the bookings may be off. */
  double errorBy(LocalShards localShards, long nowPs) {
    return (missedPs
            + localShards.shards().stream()
                .mapToDouble(shard -> shard.gates().booked().doubtPs())
                .max()
                .orElse(0))
        / Math.max(1, nowPs);
  }

  private CycleTraffic route(LocalShards localShards, BookedOperations.Key key) {
    PlacedJob job =
        localShards.any().jobs().stream()
            .filter(each -> each.ranks().contains(key.rank()))
            .findFirst()
            .orElseThrow();
    return CycleTraffic.of(
        job, key.operation(), new FabricState(plan.scenario(), index, routedUnder));
  }
}
