package weft.cluster;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.Ending;
import weft.engine.Pulse;
import weft.engine.Shard;
import weft.engine.ShardReport;
import weft.job.Stall;
import weft.scenario.Scenario;
import weft.units.Time;

/**
 * Takes one shard through a run: a round, an exchange with every other shard, and again. All shards
 * see the same exchanges, so they agree on when the job has finished or stalled.
 */
final class Rounds {
  /** How long the shard keeps its thread before it looks at its mailbox. */
  private static final long TURN_NANOS = 20_000_000;

  private static final long PROGRESS_NANOS = 250_000_000;
  private static final long NOT_COUNTED = -1;

  private final Shard shard;
  private final int self;
  private final PostOffice post;
  private final boolean withPorts;
  private final double pace;
  private final long stopAtPs;
  private final long watchdogPs;

  /** A peer can be one round ahead, so its exchanges queue. This shard's own stand among them. */
  private final List<Deque<Parcel.Exchange>> arrived;

  private long startedNanos;
  private long reportedNanos;
  private boolean cancelRequested;

  Rounds(Shard shard, int self, int shards, PostOffice post, Scenario scenario, boolean withPorts) {
    this.shard = shard;
    this.self = self;
    this.post = post;
    this.withPorts = withPorts;
    this.pace = scenario.engine().pace();
    this.stopAtPs = scenario.engine().stopAt().map(Time::ps).orElse(Time.NEVER_PS);
    this.watchdogPs = scenario.recovery().watchdog().ps();
    this.arrived = Stream.<Deque<Parcel.Exchange>>generate(ArrayDeque::new).limit(shards).toList();
  }

  void start() {
    startedNanos = System.nanoTime();
    reportedNanos = startedNanos;
    exchange(NOT_COUNTED);
  }

  void cancel() {
    cancelRequested = true;
  }

  void onExchange(int from, Parcel.Exchange exchange) {
    arrived.get(from).add(exchange);
  }

  /**
   * Runs rounds while it can. Returns when to be called again, unless it waits for a peer or is
   * done.
   */
  Optional<Duration> advance() {
    long turnStartedNanos = System.nanoTime();
    for (Parcel.Exchange all = sum(); all != null; all = sum()) {
      long nowNanos = System.nanoTime();
      Pulse pulse = all.pulse();
      long nextPs =
          Math.min(Math.min(pulse.nextRoundPs(), stopAtPs), pulse.progressPs() + watchdogPs);
      boolean waits = pulse.unfinishedRanks() > 0 && !all.cancel() && !cancelRequested;
      boolean early =
          waits && (long) (nextPs / 1e3 * pace) - (nowNanos - startedNanos) > TURN_NANOS;
      if (early || nowNanos - turnStartedNanos > TURN_NANOS) {
        return Optional.of(Duration.ofNanos(early ? TURN_NANOS : 0));
      }
      arrived.forEach(from -> shard.accept(from.removeFirst().events()));
      step(all, nextPs);
      if (nowNanos - reportedNanos > PROGRESS_NANOS) {
        reportedNanos = nowNanos;
        post.send(Message.COORDINATOR, new Parcel.Progress(nextPs, shard.tally().deliveredBytes));
      }
    }
    return Optional.empty();
  }

  /** Everyone's oldest exchange as one; null until all are here. */
  private Parcel.@Nullable Exchange sum() {
    Parcel.Exchange all = null;
    for (Deque<Parcel.Exchange> from : arrived) {
      if (from.isEmpty()) {
        return null;
      }
      all = all == null ? from.getFirst() : all.and(from.getFirst());
    }
    return all;
  }

  private void step(Parcel.Exchange all, long nextPs) {
    Pulse pulse = all.pulse();
    long deadlinePs = pulse.progressPs() + watchdogPs;
    boolean overdue = nextPs == deadlinePs;
    if (pulse.unfinishedRanks() == 0 && (pulse.inFlightBytes() == 0 || overdue)) {
      finish(Ending.Kind.FINISHED, nextPs, pulse);
    } else if (all.cancel() || nextPs == stopAtPs) {
      finish(Ending.Kind.CANCELLED, nextPs, pulse);
    } else if (!overdue) {
      shard.runRound(nextPs);
      exchange(NOT_COUNTED);
    } else if (all.finished() == NOT_COUNTED) {
      // Counting takes a walk over all ranks, so it gets an exchange of its own.
      exchange(shard.finishedByAll());
    } else if (shard.recover(new Stall(deadlinePs, all.finished()))) {
      exchange(NOT_COUNTED);
    } else {
      finish(Ending.Kind.STALLED, deadlinePs, pulse);
    }
  }

  private void finish(Ending.Kind kind, long atPs, Pulse pulse) {
    ShardReport report = shard.report(withPorts, kind == Ending.Kind.STALLED);
    post.send(
        Message.COORDINATOR,
        new Parcel.Finished(report, new Ending(kind, atPs, pulse.progressPs(), shard.stalls())));
  }

  private void exchange(long finished) {
    Pulse pulse = shard.pulse();
    for (int peer = 0; peer < arrived.size(); peer++) {
      Parcel.Exchange exchange =
          new Parcel.Exchange(pulse, cancelRequested, finished, shard.takeBatchFor(peer));
      if (peer == self) {
        onExchange(self, exchange);
      } else {
        post.send(peer, exchange);
      }
    }
  }
}
