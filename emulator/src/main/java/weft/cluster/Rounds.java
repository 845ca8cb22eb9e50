package weft.cluster;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import weft.engine.Shard;
import weft.scenario.EngineSpec;
import weft.units.Time;

/** Takes one shard through a run: a round, an exchange with every other shard, and again. */
final class Rounds {
  /** How long the shard keeps its thread before it looks at its mailbox. */
  private static final long TURN_NANOS = 20_000_000;

  private static final long PROGRESS_NANOS = 250_000_000;

  private final Shard shard;
  private final int self;
  private final PostOffice post;
  private final boolean withPorts;
  private final double pace;
  private final long stopAtPs;

  /** A peer can be one round ahead, so its exchanges queue. This shard's own stand among them. */
  private final List<Deque<Parcel.Exchange>> arrived;

  private long startedNanos;
  private long reportedNanos;
  private boolean cancelRequested;
  private long reachedPs;

  Rounds(Shard shard, int self, int shards, PostOffice post, EngineSpec engine, boolean withPorts) {
    this.shard = shard;
    this.self = self;
    this.post = post;
    this.withPorts = withPorts;
    this.pace = engine.pace();
    this.stopAtPs = engine.stopAt().map(Time::ps).orElse(Time.NEVER_PS);
    this.arrived = Stream.<Deque<Parcel.Exchange>>generate(ArrayDeque::new).limit(shards).toList();
  }

  void start() {
    startedNanos = System.nanoTime();
    reportedNanos = startedNanos;
    exchange();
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
    while (true) {
      long nextPs = Time.NEVER_PS;
      boolean cancelled = false;
      for (Deque<Parcel.Exchange> from : arrived) {
        if (from.isEmpty()) {
          return Optional.empty();
        }
        nextPs = Math.min(nextPs, from.getFirst().nextEventPs());
        cancelled |= from.getFirst().cancel();
      }
      long nowNanos = System.nanoTime();
      boolean ends = cancelled || nextPs >= stopAtPs;
      long earlyNanos =
          ends || cancelRequested ? 0 : (long) (nextPs / 1e3 * pace) - (nowNanos - startedNanos);
      if (earlyNanos > TURN_NANOS || nowNanos - turnStartedNanos > TURN_NANOS) {
        return Optional.of(Duration.ofNanos(earlyNanos > TURN_NANOS ? TURN_NANOS : 0));
      }
      arrived.forEach(from -> shard.accept(from.removeFirst().events()));
      if (ends) {
        long cancelledAtPs = nextPs == Time.NEVER_PS ? nextPs : Math.min(nextPs, stopAtPs);
        post.send(Message.COORDINATOR, new Parcel.Finished(shard.report(withPorts), cancelledAtPs));
        return Optional.empty();
      }
      reachedPs = nextPs;
      shard.runRound(nextPs);
      exchange();
      reportProgress(nowNanos);
    }
  }

  private void exchange() {
    long nextPs = shard.nextRoundPs();
    for (int peer = 0; peer < arrived.size(); peer++) {
      Parcel.Exchange exchange =
          new Parcel.Exchange(nextPs, cancelRequested, shard.takeBatchFor(peer));
      if (peer == self) {
        onExchange(self, exchange);
      } else {
        post.send(peer, exchange);
      }
    }
  }

  private void reportProgress(long nowNanos) {
    if (nowNanos - reportedNanos > PROGRESS_NANOS) {
      reportedNanos = nowNanos;
      post.send(Message.COORDINATOR, new Parcel.Progress(reachedPs, shard.tally().deliveredBytes));
    }
  }
}
