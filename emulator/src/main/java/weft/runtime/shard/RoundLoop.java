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
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.core.PortSampler;
import weft.engine.core.RunEnding;
import weft.engine.core.Shard;
import weft.engine.core.ShardStatus;
import weft.engine.core.ShardTeam;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.engine.recovery.JobStanding;
import weft.engine.reuse.skipping.Skipping;
import weft.event.TrafficCounters;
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

  private final Function<Scenario, MemberShards> restart;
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

  private final boolean endless;
  private ShardTeam team;
  private Skipping skipping;

  /** Only the first member has one. */
  private @Nullable ClockController clock;

  /** Everything before this time has been run. */
  private long nowPs;

  /** True while the run is done again up to that time, after an injection. */
  private boolean replaying;

  /** The next time at which a job can have stalled, or may grow. */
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
      MemberShards shards,
      Function<Scenario, MemberShards> restart,
      int self,
      MessageRouter router,
      RunPlan plan,
      RunMessage.Setup setup,
      WorkCounters work) {
    Scenario scenario = plan.scenario();
    this.team = shards.team();
    this.skipping = shards.skipping();
    this.restart = restart;
    this.endless = plan.isEndlessReuse();
    this.self = self;
    this.router = router;
    this.setup = setup;
    this.work = work;
    this.saveTimer =
        new SaveTimer(
            setup.saves(), scenario.cluster().topology().devices() / setup.entities().size());
    this.stopAtPs = plan.stopAtPs();
    this.watchdogPs = scenario.recovery().watchdog().ps();
    this.jobCheckPs = firstJobCheckPs();
    this.arrived =
        Stream.<Deque<RunMessage.Exchange>>generate(ArrayDeque::new)
            .limit(setup.entities().size())
            .toList();
    makeSamplers();
    if (setup.saved() != null && shards.restored()) {
      resume(setup.saved());
    }
  }

  @Override
  public void onRunMessage(int from, RunMessage runMessage) {
    if (runMessage instanceof RunMessage.Exchange exchange) {
      arrived.get(from).add(exchange);
    } else if (runMessage instanceof RunMessage.Go) {
      exchange(null);
    } else if (runMessage instanceof RunMessage.Steering asked) {
      RunMessage.Steering steering = endless ? asked.paced() : asked;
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
    long nextPs =
        Longs.min(status.nextRoundPs(), stopAtPs, deadlinePs, jobCheckPs, skipping.duePs());
    if (replaying && nextPs >= nowPs) {
      replaying = false;
      restartSamplers();
    }
    if (status.unfinishedRanks() == 0 && (status.inFlightBytes() == 0 || nextPs == deadlinePs)) {
      endPhase(nextPs, status);
    } else if (control.cancel() && !replaying) {
      finish(RunEnding.Kind.CANCELLED, Math.min(nowPs, stopAtPs), status);
    } else if (nextPs > control.limitPs()) {
      nowPs = Math.max(nowPs, control.limitPs());
      waitForClock(control);
    } else if (nextPs == stopAtPs) {
      finish(RunEnding.Kind.CANCELLED, nextPs, status);
    } else if (nextPs == skipping.duePs()) {
      nowPs = Math.max(nowPs, nextPs);
      skip(nextPs, 0);
      exchange(null);
    } else if (nextPs == jobCheckPs) {
      checkJobs(all.standings());
    } else if (nextPs == deadlinePs) {
      finish(RunEnding.Kind.STALLED, deadlinePs, status);
    } else {
      runRound(nextPs, control);
    }
  }

  private void runRound(long startPs, ClockControl control) {
    if (control.save() && !replaying) {
      save();
    }
    long hops = team.runRound(startPs);
    roundHops = team.busiestHops();
    rounds++;
    nowPs = Math.max(nowPs, team.any().roundEndPs());
    skip(team.any().roundEndPs(), hops);
    sampleIfAsked(control);
    exchange(null);
    waiting = arrived.size() > 1;
    waitingSinceNanos = waiting ? System.nanoTime() : 0;
  }

  private void endPhase(long nextPs, ShardStatus status) {
    if (team.any().attempts().hasNextPhase()
        && recover(
            new AttemptEnd(
                status.progressPs(),
                new AttemptEnd.Reached(0, 0),
                AttemptEnd.Reason.PHASE_OVER,
                0))) {
      jobCheckPs = status.progressPs() + watchdogPs;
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
      amend(ScenarioReader.read(setup.sourceWith(control.amendment()), List.of()));
    }
    if (clock == null) {
      exchange(null);
    } else {
      clock.answer(nowPs).ifPresent(held -> router.send(ActorMessage.COORDINATOR, held));
      resting = true;
      restEndsNanos = System.nanoTime() + TURN_NANOS;
    }
  }

  /**
   * The run is done again if it has skipped rounds where a new fault strikes, or has planned by a
   * repair that has moved.
   */
  private void amend(Scenario amended) {
    if (skipping.hasSkipped() || !team.any().attempts().holdUnder(amended.faults())) {
      MemberShards again = restart.apply(amended);
      team = again.team();
      skipping = again.skipping();
      jobCheckPs = firstJobCheckPs();
      meteredHops = 0;
      rounds = 0;
      busiestHops = 0;
      replaying = true;
      makeSamplers();
    } else {
      team.change(shard -> shard.setFaults(amended.faults()));
      skipping.setFaults(amended.faults());
      jobCheckPs = Math.min(jobCheckPs, team.any().attempts().nextPlannedRestartPs(nowPs));
    }
  }

  private long firstJobCheckPs() {
    return Math.min(watchdogPs, team.any().attempts().nextPlannedRestartPs(0));
  }

  private void skip(long atPs, long hops) {
    if (skipping.act(team, atPs, hops)) {
      jobCheckPs = Math.min(jobCheckPs, atPs + watchdogPs);
    }
  }

  private void checkJobs(@Nullable List<JobStanding> standings) {
    nowPs = Math.max(nowPs, jobCheckPs);
    if (standings == null) {
      // Counting takes a walk over all ranks, so it gets an exchange of its own.
      exchange(team.standings());
      return;
    }
    JobAttempts attempts = team.any().attempts();
    long nextCheckPs = Time.NEVER_PS;
    for (int job = 0; job < standings.size(); job++) {
      long deadlinePs =
          standings.get(job).done() ? Time.NEVER_PS : standings.get(job).progressPs() + watchdogPs;
      nextCheckPs = Math.min(nextCheckPs, deadlinePs);
      if (deadlinePs <= jobCheckPs
          || (!standings.get(job).done() && attempts.restartsAt(job, jobCheckPs))) {
        recover(
            new AttemptEnd(
                jobCheckPs,
                standings.get(job).reached(),
                deadlinePs <= jobCheckPs ? AttemptEnd.Reason.STALL : AttemptEnd.Reason.PLANNED,
                job));
      }
    }
    long checkedPs = jobCheckPs;
    jobCheckPs =
        Math.max(jobCheckPs, Math.min(nextCheckPs, attempts.nextPlannedRestartPs(checkedPs)));
    skip(checkedPs, 0);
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
      skipping.creditUntil(team, nowPs);
      router.send(
          ActorMessage.COORDINATOR,
          new RunMessage.Sampled(
              samples++,
              false,
              skipping.completeSample(
                  team.each(shard -> samplerOf(shard).recent(nowPs, skipping::bookedAt)))));
    }
  }

  private void report() {
    if (replaying) {
      return;
    }
    skipping.creditUntil(team, nowPs);
    TrafficCounters counters = team.counters();
    work.countWork(counters.chunkHops - meteredHops, nowPs);
    meteredHops = counters.chunkHops;
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Progress(nowPs, counters.allDeliveredBytes() + skipping.bookedBytes(), 0));
  }

  private void finish(RunEnding.Kind kind, long atPs, ShardStatus status) {
    nowPs = Math.max(nowPs, kind == RunEnding.Kind.FINISHED ? status.progressPs() : atPs);
    replaying = false;
    report();
    sample();
    if (setup.live()) {
      router.send(
          ActorMessage.COORDINATOR,
          new RunMessage.Sampled(
              samples++,
              true,
              skipping.completeSample(
                  team.each(shard -> samplerOf(shard).overall(nowPs, skipping::bookedAt)))));
    }
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Finished(
            skipping.report(
                team,
                kind == RunEnding.Kind.CANCELLED ? atPs : nowPs,
                shard -> shard.report(status.progressPs(), kind == RunEnding.Kind.STALLED)),
            new RunEnding(kind, atPs, status.progressPs(), team.any().attempts().ends()),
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
    router.send(
        ActorMessage.COORDINATOR,
        saveTimer.attempt(
            () ->
                new RunMessage.Saved(
                    nowPs, jobCheckPs, exchangeStats(), team.save(), skipping.save())));
  }

  private void resume(RunMessage.Saved saved) {
    nowPs = saved.nowPs();
    jobCheckPs = Math.min(saved.jobCheckPs(), team.any().attempts().nextPlannedRestartPs(nowPs));
    rounds = saved.exchangeStats().rounds();
    busiestHops = saved.exchangeStats().busiestHops();
    earlierBytes = saved.exchangeStats().exchangedBytes();
    meteredHops = team.counters().chunkHops;
    restartSamplers();
  }

  private void makeSamplers() {
    samplers.clear();
    if (setup.live()) {
      team.change(shard -> samplers.put(shard, shard.sampler()));
    }
  }

  /** The next sample then covers only what is new. */
  private void restartSamplers() {
    sampledPs = nowPs;
    skipping.creditUntil(team, nowPs);
    samplers.values().forEach(sampler -> sampler.recent(nowPs, skipping::bookedAt));
  }

  private ExchangeStats exchangeStats() {
    return new ExchangeStats(rounds, busiestHops, earlierBytes + team.exchangedBytes());
  }

  private boolean recover(AttemptEnd end) {
    return team.each(shard -> shard.recover(end)).get(0);
  }

  private PortSampler samplerOf(Shard shard) {
    return Objects.requireNonNull(samplers.get(shard));
  }
}
