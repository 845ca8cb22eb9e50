package weft.cluster;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.Ending;
import weft.engine.Probe;
import weft.engine.Pulse;
import weft.engine.Shard;
import weft.engine.ShardReport;
import weft.event.Tally;
import weft.job.Stall;
import weft.scenario.Scenario;
import weft.scenario.ScenarioReader;
import weft.scenario.ScenarioSource;
import weft.units.Time;

/**
 * Takes one shard through a run: a round, an exchange with every other shard, and again. All shards
 * see the same exchanges, so they agree on when to wait, to take a sample or a fault, and to end.
 */
final class Rounds {
  /** How long the shard keeps its thread before it looks at its mailbox, and how long it rests. */
  private static final long TURN_NANOS = 20_000_000;

  private static final long PROGRESS_NANOS = 250_000_000;
  private static final long NOT_COUNTED = -1;

  private final Shard shard;
  private final int self;
  private final PostOffice post;
  private final Parcel.Setup setup;
  private final Workmeter meter;
  private final @Nullable Probe probe;
  private final long stopAtPs;
  private final long watchdogPs;

  /** A peer can be one round ahead, so its exchanges queue. This shard's own stand among them. */
  private final List<Deque<Parcel.Exchange>> arrived;

  /** Only the first shard has one. */
  private @Nullable Pacemaker pacemaker;

  /** Everything before this time has been run. */
  private long nowPs;

  private long samples;
  private long sampledPs;
  private long reportedNanos = System.nanoTime();
  private long meteredHops;
  private long rounds;
  private long exchangedHops;
  private long busiestHops;
  private long exchangedBytes;
  private long waitingSinceNanos;
  private boolean waiting;
  private boolean resting;
  private long restEndsNanos;

  Rounds(
      Shard shard,
      int self,
      PostOffice post,
      Scenario scenario,
      Parcel.Setup setup,
      Workmeter meter) {
    this.shard = shard;
    this.self = self;
    this.post = post;
    this.setup = setup;
    this.meter = meter;
    this.probe = setup.live() ? shard.probe() : null;
    this.stopAtPs = scenario.engine().stopAt().map(Time::ps).orElse(Time.NEVER_PS);
    this.watchdogPs = scenario.recovery().watchdog().ps();
    this.arrived =
        Stream.<Deque<Parcel.Exchange>>generate(ArrayDeque::new)
            .limit(setup.entities().size())
            .toList();
  }

  void onParcel(int from, Parcel parcel) {
    if (parcel instanceof Parcel.Exchange exchange) {
      arrived.get(from).add(exchange);
    } else if (parcel instanceof Parcel.Go) {
      exchange(NOT_COUNTED);
    } else if (parcel instanceof Parcel.Orders orders) {
      pacemaker = pacemaker == null ? new Pacemaker(orders, setup.live()) : pacemaker;
      pacemaker.order(orders);
    } else if (parcel instanceof Parcel.Amend amend) {
      Objects.requireNonNull(pacemaker).amend(amend.text());
    }
  }

  /**
   * Runs rounds while it can. Returns when to be called again, unless it waits for a peer or is
   * done.
   */
  Optional<Duration> advance() {
    long turnStartedNanos = System.nanoTime();
    if (resting
        && (turnStartedNanos >= restEndsNanos || Objects.requireNonNull(pacemaker).hasNews())) {
      resting = false;
      exchange(NOT_COUNTED);
    }
    for (Parcel.Exchange all = sum(); all != null; all = sum()) {
      long nowNanos = System.nanoTime();
      if (waiting) {
        waiting = false;
        meter.countWait(nowNanos - waitingSinceNanos);
      }
      if (nowNanos - turnStartedNanos > TURN_NANOS) {
        return Optional.of(Duration.ZERO);
      }
      arrived.forEach(from -> shard.accept(from.removeFirst().events()));
      busiestHops += all.hops();
      step(all, Objects.requireNonNull(all.cue()));
      if (nowNanos - reportedNanos > PROGRESS_NANOS) {
        reportedNanos = nowNanos;
        report();
      }
    }
    return resting
        ? Optional.of(Duration.ofNanos(Math.max(1, restEndsNanos - System.nanoTime())))
        : Optional.empty();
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

  private void step(Parcel.Exchange all, Cue cue) {
    Pulse pulse = all.pulse();
    long deadlinePs = pulse.progressPs() + watchdogPs;
    long nextPs = Math.min(Math.min(pulse.nextRoundPs(), stopAtPs), deadlinePs);
    if (pulse.unfinishedRanks() == 0 && (pulse.inFlightBytes() == 0 || nextPs == deadlinePs)) {
      endPhase(nextPs, pulse);
    } else if (cue.cancel()) {
      finish(Ending.Kind.CANCELLED, Math.min(nowPs, stopAtPs), pulse);
    } else if (nextPs > cue.limitPs()) {
      nowPs = Math.max(nowPs, cue.limitPs());
      standBy(cue);
    } else if (nextPs == stopAtPs) {
      finish(Ending.Kind.CANCELLED, nextPs, pulse);
    } else if (nextPs == deadlinePs) {
      onStall(all, deadlinePs);
    } else {
      shard.runRound(nextPs);
      rounds++;
      nowPs = shard.roundEndPs();
      sampleOn(cue);
      exchange(NOT_COUNTED);
      waiting = arrived.size() > 1;
      waitingSinceNanos = waiting ? System.nanoTime() : 0;
    }
  }

  private void endPhase(long nextPs, Pulse pulse) {
    if (shard.hasNextPhase() && shard.recover(new Stall(pulse.progressPs(), 0, true))) {
      exchange(NOT_COUNTED);
    } else {
      finish(Ending.Kind.FINISHED, nextPs, pulse);
    }
  }

  /** The clock may not move, so the exchanges go on empty, with the first shard resting between. */
  private void standBy(Cue cue) {
    sampleOn(cue);
    if (cue.amendment() != null) {
      ScenarioSource source =
          new ScenarioSource(setup.source().name(), cue.amendment(), setup.source().files());
      shard.setFaults(ScenarioReader.read(source, List.of()).faults());
    }
    if (pacemaker == null) {
      exchange(NOT_COUNTED);
    } else {
      pacemaker.answer(nowPs).ifPresent(held -> post.send(Message.COORDINATOR, held));
      resting = true;
      restEndsNanos = System.nanoTime() + TURN_NANOS;
    }
  }

  private void onStall(Parcel.Exchange all, long deadlinePs) {
    nowPs = Math.max(nowPs, deadlinePs);
    if (all.finished() == NOT_COUNTED) {
      // Counting takes a walk over all ranks, so it gets an exchange of its own.
      exchange(shard.finishedByAll());
    } else if (shard.recover(new Stall(deadlinePs, all.finished(), false))) {
      exchange(NOT_COUNTED);
    } else {
      finish(Ending.Kind.STALLED, deadlinePs, all.pulse());
    }
  }

  private void sampleOn(Cue cue) {
    if (cue.sample()) {
      long startedNanos = System.nanoTime();
      sample();
      if (pacemaker != null) {
        pacemaker.onSampled(System.nanoTime() - startedNanos);
      }
    }
  }

  private void sample() {
    if (probe != null && nowPs > sampledPs) {
      sampledPs = nowPs;
      post.send(Message.COORDINATOR, new Parcel.Sampled(samples++, false, probe.recent(nowPs)));
    }
  }

  private void report() {
    Tally tally = shard.tally();
    meter.countWork(tally.chunkHops - meteredHops, nowPs);
    meteredHops = tally.chunkHops;
    post.send(Message.COORDINATOR, new Parcel.Progress(nowPs, tally.deliveredBytes));
  }

  private void finish(Ending.Kind kind, long atPs, Pulse pulse) {
    nowPs = Math.max(nowPs, kind == Ending.Kind.FINISHED ? pulse.progressPs() : atPs);
    report();
    sample();
    if (probe != null) {
      post.send(Message.COORDINATOR, new Parcel.Sampled(samples++, true, probe.overall(nowPs)));
    }
    ShardReport report = shard.report(pulse.progressPs(), kind == Ending.Kind.STALLED);
    post.send(
        Message.COORDINATOR,
        new Parcel.Finished(
            report,
            new Ending(kind, atPs, pulse.progressPs(), shard.stalls()),
            new Lockstep(rounds, busiestHops, exchangedBytes)));
  }

  private void exchange(long finished) {
    Pulse pulse = shard.pulse();
    Cue cue = pacemaker == null ? null : pacemaker.cue(nowPs);
    long hops = shard.chunkHops() - exchangedHops;
    exchangedHops += hops;
    for (int peer = 0; peer < arrived.size(); peer++) {
      Parcel.Exchange exchange =
          new Parcel.Exchange(pulse, finished, hops, cue, shard.takeBatchFor(peer));
      exchangedBytes += (long) Long.BYTES * exchange.events().length;
      if (peer == self) {
        arrived.get(self).add(exchange);
      } else {
        post.send(peer, exchange);
      }
    }
  }
}
