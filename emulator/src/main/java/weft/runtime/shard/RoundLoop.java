package weft.runtime.shard;

import com.google.common.primitives.Longs;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.engine.core.LocalShards;
import weft.engine.core.RunEnding;
import weft.engine.core.ShardStatus;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.JobStanding;
import weft.engine.reuse.skipping.Skipping;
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
  private final MessageRouter router;
  private final RunPlan plan;
  private final RunMessage.Setup setup;
  private final WorkCounters work;
  private final RoundExchanges exchanges;
  private final RoundSamples samples;
  private final SaveTimer saveTimer;
  private final long stopAtPs;
  private JobWatchdog watchdog;
  private LocalShards localShards;
  private Skipping skipping;

  /** Only the first member has one. */
  private @Nullable ClockController clock;

  /** Everything before this time has been run. */
  private long nowPs;

  /** True while the run is done again up to that time, after an injection. */
  private boolean replaying;

  private long reportedNanos = System.nanoTime();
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
    this.restart = restart;
    this.router = router;
    this.plan = plan;
    this.setup = setup;
    this.work = work;
    localShards = shards.local();
    skipping = shards.skipping();
    exchanges = new RoundExchanges(self, router, setup);
    samples = new RoundSamples(shards, router, work, setup.live());
    saveTimer = new SaveTimer(setup.saves(), plan.topology().devices() / setup.entities().size());
    stopAtPs = plan.stopAtPs();
    watchdog = new JobWatchdog(localShards, plan.scenario().recovery().watchdog().ps());
    if (setup.saved() != null && shards.restored()) {
      resume(setup.saved());
    }
  }

  @Override
  public void onRunMessage(int from, RunMessage runMessage) {
    if (runMessage instanceof RunMessage.Exchange exchange) {
      exchanges.add(from, exchange);
    } else if (runMessage instanceof RunMessage.Go) {
      exchange(null);
    } else if (runMessage instanceof RunMessage.Steering asked) {
      RunMessage.Steering steering = plan.isEndlessReuse() ? asked.paced() : asked;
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
    for (RunMessage.Exchange all = exchanges.sum(); all != null; all = exchanges.sum()) {
      long nowNanos = System.nanoTime();
      if (waiting) {
        waiting = false;
        work.countWait(nowNanos - waitingSinceNanos);
      }
      if (nowNanos - turnStartedNanos > TURN_NANOS) {
        return Optional.of(Duration.ZERO);
      }
      exchanges.deliverTo(localShards);
      busiestHops += all.hops();
      step(all, Objects.requireNonNull(all.control()));
      if (nowNanos - reportedNanos > PROGRESS_NANOS && !replaying) {
        reportedNanos = nowNanos;
        samples.sendProgress(nowPs);
      }
    }
    return resting
        ? Optional.of(Duration.ofNanos(Math.max(1, restEndsNanos - System.nanoTime())))
        : Optional.empty();
  }

  private void step(RunMessage.Exchange all, ClockControl control) {
    ShardStatus status = all.status();
    long deadlinePs = watchdog.deadlinePs(status.progressPs());
    long nextPs =
        Longs.min(status.nextRoundPs(), stopAtPs, deadlinePs, watchdog.checkPs(), skipping.duePs());
    if (replaying && nextPs >= nowPs) {
      replaying = false;
      samples.beginAt(nowPs);
    }
    long limitPs = countIfAsked(control);
    if (status.unfinishedRanks() == 0 && (status.inFlightBytes() == 0 || nextPs == deadlinePs)) {
      endPhase(nextPs, status);
    } else if (control.cancel() && !replaying) {
      finish(RunEnding.Kind.CANCELLED, Math.min(nowPs, stopAtPs), status);
    } else if (nextPs > limitPs) {
      nowPs = Math.max(nowPs, control.limitPs());
      waitForClock(control);
    } else if (nextPs == stopAtPs) {
      finish(RunEnding.Kind.CANCELLED, nextPs, status);
    } else if (nextPs == skipping.duePs()) {
      nowPs = Math.max(nowPs, nextPs);
      skip(nextPs, 0);
      exchange(null);
    } else if (nextPs == watchdog.checkPs()) {
      checkJobs(all.standings());
    } else if (nextPs == deadlinePs) {
      finish(RunEnding.Kind.STALLED, deadlinePs, status);
    } else {
      runRound(nextPs, control);
    }
  }

  /**
   * Returns how far the run may go. A replay has to catch up before it is counted, even while the
   * clock is held.
   */
  private long countIfAsked(ClockControl control) {
    if (control.count() && !replaying) {
      samples.sendCounts(nowPs);
      Optional.ofNullable(clock).ifPresent(ClockController::onCounted);
    }
    return control.count() && replaying && control.amendment() == null
        ? Time.NEVER_PS
        : control.limitPs();
  }

  private void endPhase(long nextPs, ShardStatus status) {
    if (watchdog.beginsNextPhase(status.progressPs())) {
      exchange(null);
    } else {
      finish(RunEnding.Kind.FINISHED, nextPs, status);
    }
  }

  private void runRound(long startPs, ClockControl control) {
    if (control.save() && !replaying) {
      save();
    }
    long hops = localShards.runRound(startPs);
    roundHops = localShards.busiestHops();
    rounds++;
    nowPs = Math.max(nowPs, localShards.any().roundEndPs());
    skip(localShards.any().roundEndPs(), hops);
    sampleIfAsked(control);
    exchange(null);
    waiting = exchanges.hasPeers();
    waitingSinceNanos = waiting ? System.nanoTime() : 0;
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
    if (skipping.hasSkipped() || !localShards.any().attempts().holdUnder(amended.faults())) {
      MemberShards again = restart.apply(amended);
      localShards = again.local();
      skipping = again.skipping();
      watchdog = new JobWatchdog(localShards, amended.recovery().watchdog().ps());
      rounds = 0;
      busiestHops = 0;
      replaying = true;
      samples.follow(again);
    } else {
      localShards.change(shard -> shard.setFaults(amended.faults()));
      skipping.setFaults(amended.faults());
      watchdog.resume(watchdog.checkPs(), nowPs);
    }
  }

  private void skip(long atPs, long hops) {
    if (skipping.act(localShards, atPs, hops)) {
      watchdog.expectProgress(atPs);
    }
  }

  private void checkJobs(@Nullable List<JobStanding> standings) {
    long checkPs = watchdog.checkPs();
    nowPs = Math.max(nowPs, checkPs);
    if (standings == null) {
      // Counting takes a walk over all ranks, so it gets an exchange of its own.
      exchange(localShards.standings());
      return;
    }
    watchdog.check(standings);
    skip(checkPs, 0);
    exchange(null);
  }

  private void sampleIfAsked(ClockControl control) {
    if (control.sample()) {
      long startedNanos = System.nanoTime();
      if (!replaying) {
        samples.sendRecent(nowPs);
      }
      if (clock != null) {
        clock.onSampled(System.nanoTime() - startedNanos);
      }
    }
  }

  private void finish(RunEnding.Kind kind, long atPs, ShardStatus status) {
    nowPs = Math.max(nowPs, kind == RunEnding.Kind.FINISHED ? status.progressPs() : atPs);
    replaying = false;
    samples.sendLast(nowPs, plan.topology().devices());
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Finished(
            skipping.report(
                localShards,
                kind == RunEnding.Kind.CANCELLED ? atPs : nowPs,
                shard -> shard.report(status.progressPs(), kind == RunEnding.Kind.STALLED)),
            new RunEnding(kind, atPs, status.progressPs(), localShards.any().attempts().ends()),
            exchangeStats()));
  }

  private void exchange(@Nullable List<JobStanding> standings) {
    exchanges.send(
        localShards,
        standings,
        roundHops,
        clock == null ? null : clock.control(nowPs, saveTimer.isDue()));
    roundHops = 0;
  }

  private void save() {
    router.send(
        ActorMessage.COORDINATOR,
        saveTimer.attempt(
            () ->
                new RunMessage.Saved(
                    nowPs,
                    watchdog.checkPs(),
                    exchangeStats(),
                    localShards.save(),
                    skipping.save())));
  }

  private void resume(RunMessage.Saved saved) {
    nowPs = saved.nowPs();
    watchdog.resume(saved.jobCheckPs(), nowPs);
    rounds = saved.exchangeStats().rounds();
    busiestHops = saved.exchangeStats().busiestHops();
    earlierBytes = saved.exchangeStats().exchangedBytes();
    samples.beginAt(nowPs);
  }

  private ExchangeStats exchangeStats() {
    return new ExchangeStats(rounds, busiestHops, earlierBytes + localShards.exchangedBytes());
  }
}
