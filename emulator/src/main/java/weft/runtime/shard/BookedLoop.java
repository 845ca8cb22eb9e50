package weft.runtime.shard;

import com.google.common.collect.Lists;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import weft.engine.core.RunEnding;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.BookedRun;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.runtime.exchange.ActorMessage;
import weft.runtime.exchange.ClockControl;
import weft.runtime.exchange.ExchangeStats;
import weft.runtime.exchange.MessageRouter;
import weft.runtime.exchange.RunMessage;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;

/**
 * Moves the clock of a run that reuses times through what has been booked. Such a run has one
 * shard.
 */
final class BookedLoop implements RunLoop {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final long PROGRESS_NANOS = 250_000_000;

  /** The booking goes on beside a sample, and the clock passes many steps in a second. */
  private static final int TIME_PER_SAMPLE_COST = 3;

  /**
   * The share of the progress that excerpts stand for, and how far the estimate of their work is
   * trusted.
   */
  private static final double EXCERPTS_SHARE = 0.9;

  /**
   * A fault in the fabric has about this many times the healthy run's work emulated. Later faults
   * reuse much of it.
   */
  private static final double FAULT_WORK = 1.5;

  private final BookedRun run;
  private final ExcerptRunner runner;
  private final SaveTimer saveTimer;
  private final MessageRouter router;
  private final RunMessage.Setup setup;
  private final WorkCounters work;
  private final boolean endless;
  private final boolean keepsCounts;
  private final double expectedHops;
  private @Nullable ClockController clock;
  private long stopAtPs;
  private long nowPs;
  private long waitedAtPs;
  private long samples;
  private long sampledPs;
  private long reportedNanos = System.nanoTime();
  private long meteredHops;
  private int meteredActors;
  private boolean running;

  BookedLoop(
      BookedRun run,
      ExcerptRunner runner,
      MessageRouter router,
      RunPlan plan,
      RunMessage.Setup setup,
      WorkCounters work) {
    this.run = run;
    this.runner = runner;
    this.saveTimer = new SaveTimer(setup.saves(), 0);
    this.router = router;
    this.setup = setup;
    this.work = work;
    Scenario scenario = plan.scenario();
    stopAtPs = plan.stopAtPs();
    endless = plan.isEndlessReuse();
    keepsCounts = setup.live() && plan.topology().devices() <= RunMessage.Counted.MOST_DEVICES_KEPT;
    expectedHops =
        plan.reuse().orElseThrow().chunkHops()
            * (1 + FAULT_WORK * Math.min(2, scenario.faults().size()));
  }

  @Override
  public void onRunMessage(int from, RunMessage runMessage) {
    if (runMessage instanceof RunMessage.Go) {
      running = true;
      run.start();
    } else if (runMessage instanceof RunMessage.Steering asked) {
      RunMessage.Steering steering = endless ? asked.paced() : asked;
      clock =
          clock == null ? new ClockController(steering, setup.live(), TIME_PER_SAMPLE_COST) : clock;
      clock.steer(steering);
    } else if (runMessage instanceof RunMessage.Amend amend) {
      run.amend(ScenarioReader.read(setup.sourceWith(amend.text()), List.of()));
    }
  }

  @Override
  public Optional<Duration> advance() {
    if (!running || clock == null) {
      return Optional.empty();
    }
    ClockControl control = clock.control(nowPs, false);
    stopAtPs = control.cancel() ? Math.min(stopAtPs, nowPs) : stopAtPs;
    long limitPs = Math.min(stopAtPs, Math.max(nowPs, control.limitPs()));
    // Booking ahead of a paced clock keeps it from stalling at each excerpt.
    long knownPs = run.want(Math.min(stopAtPs / 2 + 1, limitPs) * 2);
    nowPs =
        Math.max(
            nowPs,
            knownPs >= limitPs || run.ending().isPresent()
                ? Math.min(limitPs, knownPs)
                : shortOf(knownPs));
    clock.answer(nowPs).ifPresent(held -> router.send(ActorMessage.COORDINATOR, held));
    boolean ended =
        control.limitPs() != ClockControl.HELD_PS
            && run.ending().filter(ending -> ending.atPs() <= nowPs).isPresent();
    if (ended || (nowPs == stopAtPs && knownPs >= nowPs)) {
      finish();
      return Optional.empty();
    }
    if (knownPs >= nowPs) {
      read(control, clock);
    }
    if (System.nanoTime() - reportedNanos > PROGRESS_NANOS) {
      reportedNanos = System.nanoTime();
      report();
    }
    if (saveTimer.isDue()) {
      router.send(
          ActorMessage.COORDINATOR,
          saveTimer.attempt(
              () ->
                  new RunMessage.Saved(nowPs, 0, ExchangeStats.NONE, runner.save(), new byte[0])));
    } else if (!setup.saves()) {
      runner.forgetUnsaved();
    }
    return Optional.of(POLL);
  }

  @Override
  public void close() {
    run.close();
    work.countDevices(-meteredActors);
    meteredActors = 0;
  }

  /**
   * Where the clock waits for the booking. That is known up to the end of a round, when nothing is
   * in flight, so a fault that was injected there would never strike traffic.
   */
  private long shortOf(long knownPs) {
    long fromPs = Math.max(nowPs, waitedAtPs);
    waitedAtPs = Math.max(waitedAtPs, knownPs);
    return knownPs > fromPs ? ThreadLocalRandom.current().nextLong(fromPs, knownPs) : nowPs;
  }

  private void read(ClockControl control, ClockController asker) {
    if (control.count()) {
      count(nowPs);
      asker.onCounted();
    }
    if (control.sample()) {
      long startedNanos = System.nanoTime();
      sample();
      asker.onSampled(System.nanoTime() - startedNanos);
    }
  }

  private void sample() {
    if (setup.live() && nowPs > sampledPs) {
      sampledPs = nowPs;
      router.send(
          ActorMessage.COORDINATOR,
          new RunMessage.Sampled(samples++, false, Lists.newArrayList(run.sample(nowPs, false))));
    }
  }

  private void count(long atPs) {
    router.send(ActorMessage.COORDINATOR, new RunMessage.Counted(atPs, run.counts(atPs)));
  }

  private void report() {
    long hops = run.chunkHops();
    int actors = run.actors();
    work.countWork(hops - meteredHops, nowPs);
    work.countDevices(actors - meteredActors);
    meteredHops = hops;
    meteredActors = actors;
    double done = hops / Math.max(1, expectedHops);
    // Past the estimate, the share still grows, ever more slowly.
    double share = done < EXCERPTS_SHARE ? done : 1 - (1 - EXCERPTS_SHARE) * EXCERPTS_SHARE / done;
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Progress(nowPs, run.deliveredBytes(nowPs), EXCERPTS_SHARE * share));
  }

  private void finish() {
    running = false;
    run.close();
    RunEnding ending = run.endingBy(nowPs);
    report();
    sample();
    if (keepsCounts) {
      count(nowPs);
    }
    if (setup.live()) {
      router.send(
          ActorMessage.COORDINATOR,
          new RunMessage.Sampled(samples++, true, Lists.newArrayList(run.sample(nowPs, true))));
    }
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Finished(
            Lists.newArrayList(run.report(ending.atPs())), ending, ExchangeStats.NONE));
  }
}
