package weft.engine.reuse.excerpt;

import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import weft.engine.core.Partition;
import weft.engine.core.Shard;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardStatus;
import weft.engine.plan.RunPlan;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.ScenarioSource;
import weft.workload.core.GroupTraffic;

/** Emulates the excerpts of one run, each on devices of its own. */
public final class ExcerptRunner {
  /** With fewer GPUs for each thread, a round has too little work to pay for its barrier. */
  private static final int GPUS_PER_THREAD = 256;

  private final RunPlan plan;
  private final ScenarioSource job;
  private final List<DeviceHost> hosts;
  private final ExcerptCache cache;
  private final Map<Integer, Partition> partitions = new HashMap<>();
  private final LongAdder chunkHops = new LongAdder();
  private volatile int mostActors;
  private volatile boolean abandoned;

  public ExcerptRunner(RunPlan plan, List<DeviceHost> hosts, ExcerptCache cache) {
    this.plan = plan;
    this.hosts = hosts;
    this.cache = cache;
    job = ScenarioEdits.sourceOfMachineAndJobs(plan.scenario());
  }

  /** The work so far. Any thread may ask. */
  public long chunkHops() {
    return chunkHops.sum();
  }

  /** The device actors of the largest excerpt so far. */
  public int mostActors() {
    return mostActors;
  }

  /**
   * Ends the excerpt that is under way, and any later one, with a {@link CancellationException}.
   */
  public void abandon() {
    abandoned = true;
  }

  /** {@code traffic} is that of each of the excerpt's groups. */
  public Excerpt.Outcome outcomeOf(Excerpt excerpt, List<GroupTraffic> traffic) {
    Excerpt.Outcome outcome =
        cache.get(
            job,
            excerpt,
            () -> {
              try {
                return emulate(excerpt, traffic);
              } finally {
                hosts.forEach(DeviceHost::stopAll);
              }
            });
    mostActors = Math.max(outcome.report().actors(), mostActors());
    return outcome;
  }

  private Excerpt.Outcome emulate(Excerpt excerpt, List<GroupTraffic> traffic) {
    ExcerptPrograms programs = new ExcerptPrograms(plan.topology(), excerpt, traffic);
    int threads =
        Ints.constrainToRange(programs.gpus().cardinality() / GPUS_PER_THREAD, 1, hosts.size());
    Partition partition = partitions.computeIfAbsent(threads, count -> new Partition(plan, count));
    RunPlan struck = plan.withFaults(excerpt.faults());
    List<Shard> shards =
        IntStream.range(0, threads)
            .mapToObj(
                index ->
                    new Shard(
                        struck,
                        partition,
                        index,
                        false,
                        (name, device) -> hosts.get(index).spawn(device)))
            .toList();
    shards.forEach(shard -> shard.start(programs.gpus(), programs, excerpt.startPs()));
    ShardTeam team =
        new ShardTeam(
            shards, plan.scenario().recovery().watchdog().ps(), () -> abandoned, chunkHops::add);
    List<double[]> runsPs = new ArrayList<>();
    long startPs = excerpt.startPs();
    while (true) {
      ShardStatus last = team.run(excerpt.runs() > 1);
      runsPs.add(programs.takenPs(startPs));
      boolean stuck = Double.isInfinite(Doubles.max(runsPs.get(runsPs.size() - 1)));
      if (stuck || runsPs.size() == excerpt.runs()) {
        return new Excerpt.Outcome(
            runsPs,
            programs.leadPs(),
            last.progressPs() - startPs,
            merged(shards.stream().map(shard -> shard.report(last.progressPs(), stuck)).toList()));
      }
      startPs = Math.max(last.progressPs() + excerpt.gapPs(), shards.get(0).roundEndPs());
      for (Shard shard : shards) {
        shard.wake(programs.gpus(), startPs, MemberProgram.AGAIN);
      }
    }
  }

  /** Puts the reports together so that no partition changes the outcome. */
  private static ShardReport merged(List<ShardReport> reports) {
    TrafficCounters counters = new TrafficCounters();
    FaultImpacts impacts = new FaultImpacts();
    for (ShardReport report : reports) {
      counters.add(report.counters());
      report.impacts().forEach(impact -> impacts.add(impact, impact.fault(), 1));
      report.brokenConnections().forEach(impacts::addBrokenConnection);
    }
    return new ShardReport(
        counters,
        reports.stream().mapToInt(ShardReport::actors).sum(),
        List.of(),
        new long[0],
        new long[0],
        Longs.concat(reports.stream().map(ShardReport::ports).toArray(long[][]::new)),
        impacts.impacts(),
        impacts.brokenConnections(),
        reports.stream().flatMap(report -> report.waits().stream()).toList(),
        BusyMeters.sum(reports.stream().map(ShardReport::meters).toList(), 0),
        new long[0]);
  }
}
