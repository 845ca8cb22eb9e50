package weft.engine.reuse.booking;

import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import weft.engine.reuse.route.Footprint;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.JobStream;

/**
 * Times the steps of jobs that only repeat them: each alone, and some together. Faults act as if
 * they had always been there.
 */
public final class RepeatedSteps {
  /**
   * Beside a slower rival, a job plays so many steps in each of that one's, and leaves its mean
   * load on the ports between them.
   */
  private static final int SAMPLES_OF_A_RIVALS_STEP = 6;

  private static final int FEWEST_SAMPLED_STEPS = 2;

  /**
   * A day brings ever new kinds of contention. Past this work, those take the rates as they are.
   */
  private static final double MOST_PROBED_HOPS = 5e7;

  private static final double PROBED_HOPS_PER_JOB = 1e5;

  private final ScriptLibrary library;
  private final FaultCalendar calendar;
  private final Corrections betweenJobs;
  private final double mostProbedHops;
  private long work;

  public RepeatedSteps(Scenario scenario, ScriptLibrary library, int jobs) {
    mostProbedHops =
        Doubles.constrainToRange(
            jobs * PROBED_HOPS_PER_JOB, MOST_PROBED_HOPS / 5, MOST_PROBED_HOPS);
    this.library = library;
    calendar = new FaultCalendar(scenario.faults(), scenario.recovery(), Optional.empty());
    betweenJobs = library.newCorrections();
  }

  /** One job's step on its GPUs, under the faults at some positions. */
  public final class TimedStep {
    private final int job;
    private final AuditedScripts scripts;
    private final List<Integer> acting;
    private final PlayedRound alone;

    private TimedStep(int job, AuditedScripts scripts, List<Integer> acting) {
      this.job = job;
      this.scripts = scripts;
      this.acting = acting;
      alone = scripts.alone(calendar, acting);
    }

    /** Its time with no other job; never, if it stalls. */
    public long alonePs() {
      return alone.stalled ? Time.NEVER_PS : Math.max(1, alone.takenPs);
    }

    /** The share of that time for which it keeps each port busy. */
    public Footprint busy() {
      return scripts.meanLoad(calendar, acting).busy();
    }

    /**
     * Books so many between two times. {@code error} is the share by which their delay may be off.
     */
    public void book(Ledger ledger, long fromPs, long toPs, long count, double error) {
      ledger.add(
          new Booking(
              job,
              0,
              fromPs,
              count,
              Math.max(1, (toPs - fromPs) / count),
              alone,
              Map.of(),
              alone.error + error));
    }
  }

  public TimedStep of(int job, JobStream.Work ofJob, List<Integer> acting) {
    return new TimedStep(job, library.of(ofJob, calendar), acting);
  }

  /** A measure of what playing has cost so far. */
  public long work() {
    return work;
  }

  /**
   * The mean step of each of some jobs that start at these times, once all have. Each plays at
   * least {@code count}.
   */
  public double[] play(List<TimedStep> steps, long[] startsPs, int count) {
    library.classes().clear();
    RunningOperations running =
        new RunningOperations(
            calendar.frozenAt(steps.get(0).acting), library.classes(), Optional.of(betweenJobs));
    long gapPs =
        steps.stream().mapToLong(TimedStep::alonePs).max().orElseThrow() / SAMPLES_OF_A_RIVALS_STEP;
    Set<Player> unfinished = new HashSet<>();
    List<Player> players =
        steps.stream()
            .map(step -> new Player(step, running, gapPs, Longs.max(startsPs), count, unfinished))
            .toList();
    for (int at = 0; at < startsPs.length; at++) {
      unfinished.add(players.get(at));
      running.eventQueue().at(startsPs[at], players.get(at)::play);
    }
    while (!unfinished.isEmpty() && running.eventQueue().step()) {
      work++;
    }
    work += running.ports().solved();
    return players.stream().mapToDouble(player -> player.takenPs.getAverage()).toArray();
  }

  private final class Player {
    private final TimedStep step;
    private final RunningOperations running;
    private final long gapPs;
    private final long countsFromPs;
    private final int count;
    private final Set<Player> unfinished;
    private final LongSummaryStatistics takenPs = new LongSummaryStatistics();

    Player(
        TimedStep step,
        RunningOperations running,
        long gapPs,
        long countsFromPs,
        int count,
        Set<Player> unfinished) {
      this.step = step;
      this.running = running;
      this.gapPs = gapPs;
      this.countsFromPs = countsFromPs;
      this.count = count;
      this.unfinished = unfinished;
    }

    void play() {
      boolean counts = running.eventQueue().nowPs() >= countsFromPs;
      new RoundPlay(
              step.scripts.scripts(),
              running,
              new RoundPlay.Player(step.job, 0, false, step.scripts.corrections()),
              round -> onEnd(round, counts))
          .start();
    }

    /** A step that a probe has found to be off does not count. */
    private void onEnd(PlayedRound round, boolean counts) {
      boolean wasOff =
          betweenJobs.spentHops() < mostProbedHops
              && betweenJobs.audit(
                  round.contention(true),
                  (double) round.takenPs,
                  Corrections.TOLERANCE,
                  library.recorder());
      if (counts && !wasOff) {
        takenPs.accept(round.takenPs);
      }
      if (takenPs.getCount() >= count) {
        unfinished.remove(this);
      }
      if (gapPs < FEWEST_SAMPLED_STEPS * round.takenPs) {
        play();
        return;
      }
      SharedPorts.MeanLoad load =
          new SharedPorts.MeanLoad(step.job, () -> step.scripts.meanLoad(calendar, step.acting));
      running.ports().add(load);
      running
          .eventQueue()
          .at(
              running.eventQueue().nowPs() + gapPs / round.takenPs * round.takenPs,
              () -> {
                running.ports().remove(load);
                play();
              });
    }
  }
}
