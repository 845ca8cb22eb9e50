package weft.engine.reuse.excerpt;

import com.google.common.collect.Streams;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.engine.core.DeviceHost;
import weft.engine.core.LocalShards;
import weft.engine.core.ParallelLoop;
import weft.engine.core.Partition;
import weft.engine.core.Shard;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardStatus;
import weft.engine.core.StateCodec;
import weft.engine.path.Culprits;
import weft.engine.path.LoggedMessages;
import weft.engine.path.PathWalk;
import weft.engine.path.PortRow;
import weft.engine.plan.RunPlan;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.program.ProgramSource;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.ScenarioSource;
import weft.units.Time;
import weft.workload.core.GroupTraffic;
import weft.workload.core.PlacedJob;
import weft.workload.progress.ProgressLog;

/** Emulates the excerpts of one run, each on devices of its own. */
public final class ExcerptRunner {
  /** With fewer GPUs for each thread, a round has too little work to pay for its barrier. */
  private static final int GPUS_PER_THREAD = 256;

  private final RunPlan plan;
  private final ScenarioSource job;
  private final List<DeviceHost> hosts;
  private final ParallelLoop parallel;
  private final ExcerptCache cache;
  private final Map<Integer, Partition> partitions = new HashMap<>();
  private final LongAdder chunkHops = new LongAdder();
  private final LongAdder emulatedBytes = new LongAdder();
  private final Set<Excerpt> counted = new HashSet<>();
  private final Queue<Emulated> unsaved = new ConcurrentLinkedQueue<>();
  private final Optional<ExcerptHelpers> helpers;
  private final OfferedExcerpts offered = new OfferedExcerpts(this::emulateHere);
  private volatile int mostActors;
  private volatile boolean abandoned;

  private record Emulated(Excerpt excerpt, Excerpt.Outcome outcome) {}

  /** An excerpt, with the traffic of each of its groups, and then of each rival's. */
  public record Request(Excerpt excerpt, List<List<GroupTraffic>> traffic) {}

  public ExcerptRunner(
      RunPlan plan,
      List<DeviceHost> hosts,
      ParallelLoop parallel,
      ExcerptCache cache,
      Optional<ExcerptHelpers> helpers) {
    this.helpers = helpers;
    this.parallel = parallel;
    this.plan = plan;
    this.hosts = hosts;
    this.cache = cache;
    job = ScenarioEdits.sourceOfMachineAndJobs(plan.scenario());
  }

  /** The work so far. Any thread may ask. */
  public long chunkHops() {
    return chunkHops.sum();
  }

  /** The payload of its excerpts, whichever run emulated them. Any thread may ask. */
  public double emulatedBytes() {
    return emulatedBytes.doubleValue();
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
    helpers.ifPresent(ExcerptHelpers::abandon);
  }

  /**
   * The excerpts that have been emulated since the last call that succeeded. Any one thread may
   * ask.
   */
  public List<byte[]> save() {
    List<byte[]> saved =
        unsaved.stream()
            .map(emulated -> StateCodec.write(emulated, List.of()))
            .collect(Collectors.toCollection(ArrayList::new));
    saved.forEach(bytes -> unsaved.remove());
    return saved;
  }

  /** Forgets what {@link #save} would give. */
  public void forgetUnsaved() {
    unsaved.clear();
  }

  /** Takes saved excerpts, which then need not be emulated again. */
  public void restore(List<byte[]> saved) {
    for (byte[] bytes : saved) {
      Emulated emulated = StateCodec.read(bytes, List.of(), Emulated.class);
      cache.get(job, emulated.excerpt, emulated::outcome);
    }
  }

  /** Whether {@link #offer} can have any effect. */
  public boolean hasHelpers() {
    return helpers.isPresent();
  }

  /** Lets another member begin an excerpt that will be needed. That changes no outcome. */
  public void offer(Request request) {
    if (helpers.isEmpty() || offered.has(request.excerpt) || cache.has(job, request.excerpt)) {
      return;
    }
    try {
      offered.add(request, helpers.get().offer(StateCodec.write(request, plan.parts())));
    } catch (StateCodec.UnsavableException e) {
      // The objects of an extension cannot travel, so the excerpt is emulated here.
    }
  }

  /** Emulates what the runner of an equal plan has offered. */
  public byte[] emulateOffer(byte[] offer) {
    return StateCodec.write(
        outcomeOf(StateCodec.read(offer, plan.parts(), Request.class)), List.of());
  }

  public Excerpt.Outcome outcomeOf(Request request) {
    Excerpt excerpt = request.excerpt;
    Excerpt.Outcome outcome =
        cache.get(
            job,
            excerpt,
            () -> {
              Excerpt.Outcome emulated =
                  offered.take(excerpt, chunkHops::add).orElseGet(() -> emulateHere(request));
              unsaved.add(new Emulated(excerpt, emulated));
              return emulated;
            });
    if (counted.add(excerpt)) {
      emulatedBytes.add(outcome.report().counters().deliveredBytes);
    }
    mostActors = Math.max(outcome.report().actors(), mostActors());
    return outcome;
  }

  /**
   * Emulates the whole jobs of a plan, on so many GPUs, until each has done some steps.
   *
   * @param lookPs how often their progress is looked at
   * @return the rows of their ranks when each had done one step, and at the end
   */
  public List<List<ProgressLog.RankRow>> stepsOf(RunPlan whole, int gpus, int steps, long lookPs) {
    return onOwnDevices(
        () -> {
          LocalShards localShards = shardsFor(whole, gpus);
          localShards.change(Shard::start);
          List<List<ProgressLog.RankRow>> rows = new ArrayList<>();
          // A rank has no row until it has started.
          long untilPs =
              localShards.any().jobs().stream().mapToLong(PlacedJob::startPs).max().orElseThrow()
                  + 1;
          ShardStatus last = run(localShards, false, untilPs);
          for (int wanted : new int[] {1, steps}) {
            while (!isStuck(last)
                && !localShards.standings().stream()
                    .allMatch(job -> job.done() || job.reached().rounds() >= wanted)) {
              untilPs += lookPs;
              last = run(localShards, false, untilPs);
            }
            rows.add(
                localShards
                    .each(shard -> shard.report(localShards.any().roundEndPs(), false).ranks())
                    .stream()
                    .flatMap(List::stream)
                    .toList());
          }
          emulatedBytes.add(localShards.counters().deliveredBytes);
          return rows;
        });
  }

  private LocalShards shardsFor(RunPlan run, int gpus) {
    int threads = Ints.constrainToRange(gpus / GPUS_PER_THREAD, 1, hosts.size());
    Partition partition = partitions.computeIfAbsent(threads, count -> new Partition(plan, count));
    return new LocalShards(
        parallel.make(threads, index -> new Shard(run, partition, index, false, hosts.get(index))),
        0,
        threads,
        parallel);
  }

  private Excerpt.Outcome emulateHere(Request request) {
    return onOwnDevices(() -> emulate(request.excerpt, request.traffic));
  }

  private <T> T onOwnDevices(Supplier<T> emulation) {
    try {
      return emulation.get();
    } finally {
      parallel.run(hosts.size(), index -> hosts.get(index).stopAll());
    }
  }

  private boolean isStuck(ShardStatus status) {
    return status.nextRoundPs() >= status.progressPs() + plan.scenario().recovery().watchdog().ps();
  }

  private Excerpt.Outcome emulate(Excerpt excerpt, List<List<GroupTraffic>> traffic) {
    List<ExcerptPrograms> all =
        Streams.zip(
                Stream.concat(Stream.of(excerpt.asRival()), excerpt.rivals().stream()),
                traffic.stream(),
                (operation, own) -> new ExcerptPrograms(plan.topology(), operation, own))
            .toList();
    ExcerptPrograms programs = all.get(0);
    BitSet gpus = new BitSet();
    all.forEach(each -> gpus.or(each.gpus()));

    RunPlan struck = plan.withFaults(excerpt.faults());
    LocalShards localShards = shardsFor(struck, gpus.cardinality());
    ProgramSource source =
        ExcerptPrograms.together(all, plan.topology().gpus(), excerpt.headStartPs());
    localShards.change(shard -> shard.start(gpus, source, excerpt.freeShares(), excerpt.startPs()));
    List<double[]> runsPs = new ArrayList<>();
    long startPs = excerpt.startPs() + excerpt.headStartPs();
    while (true) {
      ShardStatus last = run(localShards, excerpt.runs() > 1, Time.NEVER_PS);
      runsPs.add(programs.takenPs(startPs));
      boolean stuck = Double.isInfinite(Doubles.max(runsPs.get(runsPs.size() - 1)));
      if (stuck || runsPs.size() == excerpt.runs()) {
        List<ShardReport> reports =
            localShards.each(shard -> shard.report(last.progressPs(), stuck));
        ShardReport report = merged(reports);
        return new Excerpt.Outcome(
            runsPs,
            programs.leadPs(),
            last.progressPs() - startPs,
            report,
            PathWalk.between(
                    startPs,
                    last.progressPs(),
                    new LoggedMessages(reports.stream().map(ShardReport::messages).toList()),
                    device -> true,
                    new Culprits(
                        struck.scenario(),
                        PortRow.unpack(report.ports()).sorted(PortRow.ORDER).toList(),
                        report.impacts()),
                    tag -> "")
                .shares());
      }
      long againPs = Math.max(last.progressPs() + excerpt.gapPs(), localShards.any().roundEndPs());
      localShards.change(shard -> shard.wake(programs.gpus(), againPs, MemberProgram.AGAIN));
      startPs = againPs;
    }
  }

  /**
   * Runs until a time, or until the watchdog fires or nothing is left to do, and returns the last
   * status. Without {@code drain}, it ends as soon as every program is done.
   */
  private ShardStatus run(LocalShards localShards, boolean drain, long untilPs) {
    while (!abandoned && !Thread.currentThread().isInterrupted()) {
      ShardStatus all = localShards.status();
      if ((!drain && all.unfinishedRanks() == 0) || isStuck(all) || all.nextRoundPs() >= untilPs) {
        return all;
      }
      chunkHops.add(localShards.runRound(all.nextRoundPs()));
    }
    throw new CancellationException();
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
        new long[0][],
        List.of(),
        null);
  }
}
