package weft.engine.reuse.skipping;

import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.engine.core.LocalShards;
import weft.engine.core.Shard;
import weft.program.GpuHost;
import weft.units.Time;
import weft.workload.core.PlacedJob;
import weft.workload.core.RoundSchedule;
import weft.workload.progress.RoundGate;

/** One attempt at a job that has rounds: emulated, on its way to its gates, or parked at them. */
final class SkippingJob {
  final long startPs;
  final CycleTimes times;
  private final List<Integer> ranks;
  private final List<Integer> gpus;
  private final long cycles;
  private long skippedCycles;

  /** The pace of its last skip, and how far that may have been off. */
  private double cyclePs;

  private double paceError;
  private double lastSkipPs;
  private double errorPs;

  /**
   * How much later than its chunks show the job really is. Its next skip or its end makes that up.
   */
  private double latePs;

  private @Nullable Skip skip;
  private @Nullable WarmUp warmUp;

  /** What the skipped cycles are like. */
  record Sample(CycleTraffic each, Congestion congestion, long fromPs, long toPs) {}

  private static final class Skip {
    final Sample like;
    final long afterCycles;

    /** When the cycles before it would end at the measured pace. */
    final long fromPs;

    long cycles;

    /** When the first and the last rank parked; never, until all have. */
    long firstParkedPs = Time.NEVER_PS;

    long lastParkedPs = Time.NEVER_PS;

    Skip(Sample like, long afterCycles, long fromPs, long cycles) {
      this.like = like;
      this.afterCycles = afterCycles;
      this.fromPs = fromPs;
      this.cycles = cycles;
    }
  }

  /** The cycles after a skip that began before all rivals were back, and so went too fast. */
  private record WarmUp(long fromCycles, long fromPs, long toCycles, long toPs) {}

  SkippingJob(PlacedJob job) {
    RoundSchedule roundSchedule = job.scripted().roundSchedule();
    startPs = job.startPs();
    ranks = new ArrayList<>(job.ranks().subList(0, roundSchedule.step().ranks()));
    gpus = new ArrayList<>(job.gpus());
    cycles = roundSchedule.cycles();
    times = new CycleTimes(ranks.size(), startPs);
  }

  List<Integer> ranks() {
    return ranks;
  }

  boolean isSkipping() {
    return skip != null;
  }

  /** The cycles that no rank has begun. */
  long cyclesToSkip() {
    return cycles - skippedCycles - times.furthest() - 1;
  }

  /** When the first of those would begin, at a pace. */
  long skipFromPs(double atCyclePs) {
    return times.lastEndPs()
        + Math.round(latePs + (times.furthest() + 1 - times.ended()) * atCyclePs);
  }

  double lastCyclePs() {
    return cyclePs;
  }

  double lastPaceError() {
    return paceError;
  }

  /** The share of its time until a moment by which its skips may be off. */
  double errorBy(long ps) {
    return errorPs / Math.max(1, ps - startPs);
  }

  /**
   * Holds the pace of its last skip against one that was measured since, under the same conditions.
   */
  void audit(double foundCyclePs) {
    double error = Math.abs(foundCyclePs / cyclePs - 1);
    errorPs += Math.max(0, error - paceError) * lastSkipPs;
    paceError = Math.max(paceError, error);
  }

  /** Has its ranks park as soon as all can, and then skip some cycles. */
  void order(LocalShards localShards, long count, double atCyclePs, double error, Sample like) {
    Skip ordered = new Skip(like, times.furthest() + 1, skipFromPs(atCyclePs), count);
    skip = ordered;
    cyclePs = atCyclePs;
    paceError = error;
    warmUp = null;
    forEachGate(localShards, (gate, gpu, shard) -> gate.closeAfter(ordered.afterCycles));
  }

  /**
   * All ranks have ended a cycle. {@code allBackPs} is when the last rival came back from its skip.
   */
  void onCycle(LocalShards localShards, long allBackPs) {
    Skip own = skip;
    if (own != null && times.ended() == own.afterCycles) {
      own.lastParkedPs = times.lastEndPs();
      forEachGate(
          localShards,
          (gate, gpu, shard) -> own.firstParkedPs = Math.min(own.firstParkedPs, gate.parkedPs()));
      expectProgress(localShards, endPs(own));
    } else if (warmUp != null && warmUp.toPs < allBackPs) {
      warmUp = new WarmUp(warmUp.fromCycles, warmUp.fromPs, times.ended(), times.lastEndPs());
    }
  }

  /** Counts the warm-up as if it had gone at a pace, if it is over and ended before a time. */
  void settleWarmUp(LocalShards localShards, double atCyclePs, long allBackPs, long beforePs) {
    if (warmUp != null && warmUp.toPs >= allBackPs && warmUp.toCycles > warmUp.fromCycles) {
      if (warmUp.toPs < beforePs) {
        latePs += (warmUp.toCycles - warmUp.fromCycles) * atCyclePs - (warmUp.toPs - warmUp.fromPs);
        forEachGate(localShards, (gate, gpu, shard) -> gate.setLate(Math.round(latePs)));
      }
      warmUp = null;
    }
  }

  /** When its first rank has to go on; never, if it skips nothing. */
  long duePs() {
    return skip == null
        ? Time.NEVER_PS
        : isParked(skip) ? skip.firstParkedPs + shiftPs(skip, skip.cycles) : endPs(skip);
  }

  /** Ends its skip with the cycle that is under way at a time. */
  void cutShort(LocalShards localShards, long nowPs) {
    if (skip != null) {
      skip.cycles =
          Math.min(skip.cycles, (long) Math.max(0, Math.ceil((nowPs - skip.fromPs) / cyclePs)));
      if (isParked(skip)) {
        expectProgress(localShards, endPs(skip));
      }
    }
  }

  /**
   * Lets its ranks go on, none before a time. One that has stalled on its way to the gates skips
   * nothing.
   */
  Optional<SkippedTraffic.Stretch> resume(LocalShards localShards, long earliestPs) {
    Skip own = Objects.requireNonNull(skip);
    long count = isParked(own) ? own.cycles : 0;
    // A rank that was further ahead than the skip is long loses some of its lead.
    long shiftPs = count == 0 ? 0 : shiftPs(own, count);
    forEachGate(
        localShards,
        (gate, gpu, shard) -> {
          gate.closeAfter(Long.MAX_VALUE);
          if (gate.parkedPs() != Time.NEVER_PS) {
            gate.credit(
                new RoundGate.Skip(
                    count, Math.round(cyclePs), shiftPs, own.like.fromPs, own.like.toPs));
            shard.wake(gpu, Math.max(earliestPs, gate.parkedPs() + shiftPs), RoundGate.RESUME);
          }
        });
    skip = null;
    if (count == 0) {
      return Optional.empty();
    }
    latePs = 0;
    skippedCycles += count;
    lastSkipPs = count * cyclePs;
    errorPs += paceError * lastSkipPs;
    times.resumeAt(own.lastParkedPs + shiftPs);
    warmUp = new WarmUp(times.ended(), times.lastEndPs(), times.ended(), 0);
    return Optional.of(stretch(own, (double) count, times.lastEndPs()));
  }

  /**
   * Tells its parked ranks how far they have come by a time, and returns their traffic until then.
   */
  Optional<SkippedTraffic.Stretch> creditUntil(LocalShards localShards, long nowPs) {
    Skip own = skip;
    if (own == null || !isParked(own) || nowPs <= own.lastParkedPs) {
      return Optional.empty();
    }
    long count =
        (long) Doubles.constrainToRange((nowPs - own.fromPs) / cyclePs, 0, (double) own.cycles);
    forEachGate(
        localShards,
        (gate, gpu, shard) ->
            gate.credit(
                new RoundGate.Skip(
                    count,
                    Math.round(cyclePs),
                    shiftPs(own, count),
                    own.like.fromPs,
                    own.like.toPs)));
    return Optional.of(
        stretch(
            own,
            Doubles.constrainToRange((nowPs - own.fromPs) / cyclePs, 0, (double) own.cycles),
            nowPs));
  }

  /** The run ends while the job skips. Its ranks have been credited until then. */
  void stop(LocalShards localShards, long nowPs) {
    if (skip != null) {
      errorPs += paceError * Math.max(0, nowPs - skip.fromPs);
      forEachGate(localShards, (gate, gpu, shard) -> gate.noteSkip((GpuHost) shard.device(gpu)));
    }
  }

  private static SkippedTraffic.Stretch stretch(Skip own, double count, long toPs) {
    return new SkippedTraffic.Stretch(
        own.like.each, count, own.lastParkedPs, toPs, own.like.congestion);
  }

  private static boolean isParked(Skip own) {
    return own.lastParkedPs != Time.NEVER_PS;
  }

  private long endPs(Skip own) {
    return own.fromPs + Math.round(own.cycles * cyclePs);
  }

  /**
   * How long each rank waits for so many cycles, so that the job keeps to its pace and its ranks to
   * their lags.
   */
  private long shiftPs(Skip own, long count) {
    return Math.max(0, own.fromPs + Math.round(count * cyclePs) - own.lastParkedPs);
  }

  private void expectProgress(LocalShards localShards, long atPs) {
    localShards.shards().forEach(shard -> shard.insight().counters().expectProgress(gpus, atPs));
  }

  private interface GateVisitor {
    void visit(RoundGate gate, int gpu, Shard shard);
  }

  private void forEachGate(LocalShards localShards, GateVisitor visitor) {
    for (Shard shard : localShards.shards()) {
      for (int at = 0; at < ranks.size(); at++) {
        int gpu = gpus.get(at);
        shard
            .gates()
            .of(ranks.get(at))
            .filter(gate -> shard.holds(gpu))
            .ifPresent(gate -> visitor.visit(gate, gpu, shard));
      }
    }
  }
}
