package weft.runtime.shard;

import com.google.common.primitives.Longs;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.core.PortSampler;
import weft.engine.core.RunEnding;
import weft.engine.core.Shard;
import weft.engine.core.ShardStatus;
import weft.engine.core.ShardTeam;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobStanding;
import weft.event.TrafficCounters;
import weft.fault.Fault;
import weft.runtime.exchange.ActorMessage;
import weft.runtime.exchange.ClockControl;
import weft.runtime.exchange.ExchangeStats;
import weft.runtime.exchange.MessageRouter;
import weft.runtime.exchange.RunMessage;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.units.Time;

/**
 * Takes one member's shards through a run: a round, an exchange with every other member, and again.
 * All members see the same exchanges, so they agree on when to wait, to sample, to save, to take a
 * fault, and to end.
 */
final class RoundLoop implements RunLoop {
  /**
   * How long the member runs rounds before it reads its mailbox, and how long it sleeps while
   * paused.
   */
  private static final long TURN_NANOS = 20_000_000;

  private static final long PROGRESS_NANOS = 250_000_000;

  /** A sample holds up the run, so samples may take only this small a part of its time. */
  private static final int TIME_PER_SAMPLE_COST = 50;

  private final ShardTeam team;
  private final int self;
  private final MessageRouter router;
  private final RunMessage.Setup setup;
  private final WorkCounters work;
  private final Map<Shard, PortSampler> samplers = new ConcurrentHashMap<>();
  private final SaveTimer saveTimer;
  private final long stopAtPs;
  private final long watchdogPs;

  /**
   * The exchanges from each member, this one included. They queue, because a peer can be one round
   * ahead.
   */
  private final List<Deque<RunMessage.Exchange>> arrived;

  /** Only the first member has one. */
  private @Nullable ClockController clock;

  /** Everything before this time has been run. */
  private long nowPs;

  /** The next time at which one of several jobs can have stalled. */
  private long jobCheckPs;

  private long samples;
  private long sampledPs;
  private long reportedNanos = System.nanoTime();
  private long meteredHops;
  private long rounds;
  private long roundHops;
  private long busiestHops;
  private long earlierBytes;
  private long waitingSinceNanos;
  private boolean waiting;
  private boolean resting;
  private long restEndsNanos;

  RoundLoop(
      ShardTeam team,
      int self,
      MessageRouter router,
      Scenario scenario,
      RunMessage.Setup setup,
      WorkCounters work) {
    this.team = team;
    this.self = self;
    this.router = router;
    this.setup = setup;
    this.work = work;
    this.saveTimer =
        new SaveTimer(
            setup.saves(), scenario.cluster().topology().devices() / setup.entities().size());
    this.stopAtPs = scenario.engine().stopAt().map(Time::ps).orElse(Time.NEVER_PS);
    this.watchdogPs = scenario.recovery().watchdog().ps();
    this.jobCheckPs = team.any().hasSeveralJobs() ? watchdogPs : Time.NEVER_PS;
    this.arrived =
        Stream.<Deque<RunMessage.Exchange>>generate(ArrayDeque::new)
            .limit(setup.entities().size())
            .toList();
    if (setup.live()) {
      team.change(shard -> samplers.put(shard, shard.sampler()));
    }
    if (setup.saved() != null) {
      resume(setup.saved());
    }
  }

  @Override
  public void onRunMessage(int from, RunMessage runMessage) {
    if (runMessage instanceof RunMessage.Exchange exchange) {
      arrived.get(from).add(exchange);
    } else if (runMessage instanceof RunMessage.Go) {
      exchange(null);
    } else if (runMessage instanceof RunMessage.Steering steering) {
      clock =
          clock == null ? new ClockController(steering, setup.live(), TIME_PER_SAMPLE_COST) : clock;
      clock.steer(steering);
    } else if (runMessage instanceof RunMessage.Amend amend) {
      Objects.requireNonNull(clock).amend(amend.text());
    }
  }

  @Override
  public Optional<Duration> advance() {
    long turnStartedNanos = System.nanoTime();
    if (resting
        && (turnStartedNanos >= restEndsNanos
            || Objects.requireNonNull(clock).hasPendingChange())) {
      resting = false;
      exchange(null);
    }
    for (RunMessage.Exchange all = sum(); all != null; all = sum()) {
      long nowNanos = System.nanoTime();
      if (waiting) {
        waiting = false;
        work.countWait(nowNanos - waitingSinceNanos);
      }
      if (nowNanos - turnStartedNanos > TURN_NANOS) {
        return Optional.of(Duration.ZERO);
      }
      arrived.forEach(from -> team.accept(from.removeFirst().events()));
      busiestHops += all.hops();
      step(all, Objects.requireNonNull(all.control()));
      if (nowNanos - reportedNanos > PROGRESS_NANOS) {
        reportedNanos = nowNanos;
        report();
      }
    }
    return resting
        ? Optional.of(Duration.ofNanos(Math.max(1, restEndsNanos - System.nanoTime())))
        : Optional.empty();
  }

  /** Combines the oldest exchange of every shard; null until all have arrived. */
  private RunMessage.@Nullable Exchange sum() {
    RunMessage.Exchange all = null;
    for (Deque<RunMessage.Exchange> from : arrived) {
      if (from.isEmpty()) {
        return null;
      }
      all = all == null ? from.getFirst() : all.and(from.getFirst());
    }
    return all;
  }

  private void step(RunMessage.Exchange all, ClockControl control) {
    ShardStatus status = all.status();
    long deadlinePs = status.progressPs() + watchdogPs;
    long nextPs = Longs.min(status.nextRoundPs(), stopAtPs, deadlinePs, jobCheckPs);
    if (status.unfinishedRanks() == 0 && (status.inFlightBytes() == 0 || nextPs == deadlinePs)) {
      endPhase(nextPs, status);
    } else if (control.cancel()) {
      finish(RunEnding.Kind.CANCELLED, Math.min(nowPs, stopAtPs), status);
    } else if (nextPs > control.limitPs()) {
      nowPs = Math.max(nowPs, control.limitPs());
      waitForClock(control);
    } else if (nextPs == stopAtPs) {
      finish(RunEnding.Kind.CANCELLED, nextPs, status);
    } else if (nextPs == jobCheckPs) {
      checkJobs(all.standings());
    } else if (nextPs == deadlinePs) {
      onStall(all, deadlinePs);
    } else {
      if (control.save()) {
        save();
      }
      team.runRound(nextPs);
      roundHops = team.busiestHops();
      rounds++;
      nowPs = team.any().roundEndPs();
      sampleIfAsked(control);
      exchange(null);
      waiting = arrived.size() > 1;
      waitingSinceNanos = waiting ? System.nanoTime() : 0;
    }
  }

  private void endPhase(long nextPs, ShardStatus status) {
    if (team.any().hasNextPhase()
        && recover(new AttemptEnd(status.progressPs(), new AttemptEnd.Reached(0, 0), true))) {
      exchange(null);
    } else {
      finish(RunEnding.Kind.FINISHED, nextPs, status);
    }
  }

  /**
   * While the clock is stopped the members go on with empty exchanges, and the first one sleeps
   * between them.
   */
  private void waitForClock(ClockControl control) {
    sampleIfAsked(control);
    if (control.amendment() != null) {
      List<Fault> faults =
          ScenarioReader.read(setup.sourceWith(control.amendment()), List.of()).faults();
      team.change(shard -> shard.setFaults(faults));
    }
    if (clock == null) {
      exchange(null);
    } else {
      clock.answer(nowPs).ifPresent(held -> router.send(ActorMessage.COORDINATOR, held));
      resting = true;
      restEndsNanos = System.nanoTime() + TURN_NANOS;
    }
  }

  private void onStall(RunMessage.Exchange all, long deadlinePs) {
    nowPs = Math.max(nowPs, deadlinePs);
    if (all.standings() == null) {
      // Counting takes a walk over all ranks, so it gets an exchange of its own.
      exchange(standings());
    } else if (recover(new AttemptEnd(deadlinePs, all.standings().get(0).reached(), false))) {
      exchange(null);
    } else {
      finish(RunEnding.Kind.STALLED, deadlinePs, all.status());
    }
  }

  private void checkJobs(@Nullable List<JobStanding> standings) {
    nowPs = Math.max(nowPs, jobCheckPs);
    if (standings == null) {
      exchange(standings());
      return;
    }
    long nextCheckPs = Time.NEVER_PS;
    for (int job = 0; job < standings.size(); job++) {
      long deadlinePs =
          standings.get(job).done() ? Time.NEVER_PS : standings.get(job).progressPs() + watchdogPs;
      nextCheckPs = Math.min(nextCheckPs, deadlinePs);
      if (deadlinePs <= jobCheckPs) {
        recover(new AttemptEnd(jobCheckPs, standings.get(job).reached(), false, job));
      }
    }
    jobCheckPs = Math.max(jobCheckPs, nextCheckPs);
    exchange(null);
  }

  private void sampleIfAsked(ClockControl control) {
    if (control.sample()) {
      long startedNanos = System.nanoTime();
      sample();
      if (clock != null) {
        clock.onSampled(System.nanoTime() - startedNanos);
      }
    }
  }

  private void sample() {
    if (setup.live() && nowPs > sampledPs) {
      sampledPs = nowPs;
      router.send(
          ActorMessage.COORDINATOR,
          new RunMessage.Sampled(
              samples++, false, team.each(shard -> samplerOf(shard).recent(nowPs))));
    }
  }

  private void report() {
    TrafficCounters counters = team.counters();
    work.countWork(counters.chunkHops - meteredHops, nowPs);
    meteredHops = counters.chunkHops;
    router.send(
        ActorMessage.COORDINATOR, new RunMessage.Progress(nowPs, counters.allDeliveredBytes(), 0));
  }

  private void finish(RunEnding.Kind kind, long atPs, ShardStatus status) {
    nowPs = Math.max(nowPs, kind == RunEnding.Kind.FINISHED ? status.progressPs() : atPs);
    report();
    sample();
    if (setup.live()) {
      router.send(
          ActorMessage.COORDINATOR,
          new RunMessage.Sampled(
              samples++, true, team.each(shard -> samplerOf(shard).overall(nowPs))));
    }
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Finished(
            team.each(shard -> shard.report(status.progressPs(), kind == RunEnding.Kind.STALLED)),
            new RunEnding(kind, atPs, status.progressPs(), team.any().attemptEnds()),
            exchangeStats()));
  }

  private void exchange(@Nullable List<JobStanding> standings) {
    ShardStatus status = team.status();
    ClockControl control = clock == null ? null : clock.control(nowPs, saveTimer.isDue());
    for (int peer = 0; peer < arrived.size(); peer++) {
      long[][] events =
          team.takeOutbound(setup.firstShards().get(peer), setup.firstShards().get(peer + 1));
      RunMessage.Exchange exchange =
          new RunMessage.Exchange(status, standings, roundHops, control, events);
      if (peer == self) {
        arrived.get(self).add(exchange);
      } else {
        router.send(peer, exchange);
      }
    }
    roundHops = 0;
  }

  private void save() {
    saveTimer
        .time(team::save)
        .ifPresent(
            states ->
                router.send(
                    ActorMessage.COORDINATOR,
                    new RunMessage.Saved(nowPs, jobCheckPs, exchangeStats(), states)));
  }

  private void resume(RunMessage.Saved saved) {
    nowPs = saved.nowPs();
    jobCheckPs = saved.jobCheckPs();
    rounds = saved.exchangeStats().rounds();
    busiestHops = saved.exchangeStats().busiestHops();
    earlierBytes = saved.exchangeStats().exchangedBytes();
    meteredHops = team.counters().chunkHops;
    sampledPs = nowPs;
    // The next sample then covers only what is new.
    samplers.values().forEach(sampler -> sampler.recent(nowPs));
  }

  private ExchangeStats exchangeStats() {
    return new ExchangeStats(rounds, busiestHops, earlierBytes + team.exchangedBytes());
  }

  private boolean recover(AttemptEnd end) {
    return team.each(shard -> shard.recover(end)).get(0);
  }

  private List<JobStanding> standings() {
    return team.each(Shard::standings).stream().reduce(JobStanding::andEach).orElseThrow();
  }

  private PortSampler samplerOf(Shard shard) {
    return Objects.requireNonNull(samplers.get(shard));
  }
}
