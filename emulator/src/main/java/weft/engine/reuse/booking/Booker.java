package weft.engine.reuse.booking;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import weft.engine.core.RunEnding;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.PlacedJob;

/** Takes the jobs of a run through their rounds on one clock, and enters them in a ledger. */
public final class Booker {
  /** With fewer rounds than this, a job would feel it if its first were played before any probe. */
  private static final int FEW_ROUNDS = 32;

  private static final int MOST_REHEARSALS = 3;

  /**
   * All jobs play again when this share of those that have rivals is notably affected by a change.
   */
  private static final double SHARE_TO_PLAY_AGAIN = 0.25;

  private final RunPlan plan;
  private final ScriptLibrary library;
  private final Ledger ledger;
  private final RunningOperations running;
  private final EventQueue eventQueue;
  private final Neighbours neighbours;
  private final JobAttempts attempts;
  private final Corrections betweenJobs;
  private final boolean findsTimesAlone;
  private final List<BookedJob> jobs = new ArrayList<>();
  private final boolean several;

  /** The times at which the event queue looks for jobs that restart by plan. */
  private final Set<Long> restartsPs = new HashSet<>();

  private int watchdogs;
  private boolean loadsChanged;
  private boolean corrected;

  /** Whether the ledger may be known further than it says. */
  private boolean hasNews = true;

  /** Books all jobs of a plan. */
  public static Booker of(RunPlan plan, ScriptLibrary library, Ledger ledger) {
    Corrections betweenJobs = library.newCorrections();
    Booker booker = new Booker(plan, library, ledger, betweenJobs, job -> true, true);
    boolean rehearses =
        booker.several
            && booker.attempts.jobs().stream()
                .anyMatch(job -> job.scripted().roundSchedule().rounds() < FEW_ROUNDS);
    for (int rehearsal = 0; rehearses && rehearsal < MOST_REHEARSALS; rehearsal++) {
      Booker trial =
          new Booker(
              plan.withFaults(List.of()), library, new Ledger(), betweenJobs, job -> true, false);
      for (BookedJob job : List.copyOf(trial.jobs)) {
        while (job.rounds() == 0 && !job.isOver()) {
          trial.eventQueue.step();
        }
      }
      rehearses = trial.corrected;
    }
    return booker;
  }

  private Booker(
      RunPlan plan,
      ScriptLibrary library,
      Ledger ledger,
      Corrections betweenJobs,
      IntPredicate runs,
      boolean isReal) {
    this.plan = plan;
    this.library = library;
    this.ledger = ledger;
    this.betweenJobs = betweenJobs;
    Scenario scenario = plan.scenario();
    running =
        new RunningOperations(
            new FaultCalendar(scenario.faults(), scenario.recovery(), Optional.empty()),
            library.classes(),
            Optional.of(betweenJobs));
    eventQueue = running.eventQueue();
    neighbours = new Neighbours(library.recorder().index());
    attempts =
        new JobAttempts(
            scenario, new HealthTimeline(plan.topology(), scenario.faults()), plan.workload());
    List<PlacedJob> placed = attempts.jobs();
    IntStream.range(0, placed.size())
        .filter(runs)
        .forEach(
            number ->
                jobs.add(new BookedJob(this, number, placed.get(number), attempts.current())));
    several = jobs.size() > 1;
    findsTimesAlone = isReal && several;
    planRestarts();
  }

  /** Does a little of the work. Returns false if there is none. */
  public boolean step() {
    boolean stepped = eventQueue.step();
    if (hasNews && eventQueue.nextPs() > eventQueue.nowPs()) {
      publish();
    }
    return stepped;
  }

  RunningOperations running() {
    return running;
  }

  ScriptLibrary library() {
    return library;
  }

  Ledger ledger() {
    return ledger;
  }

  Neighbours neighbours() {
    return neighbours;
  }

  int jobCount() {
    return attempts.jobs().size();
  }

  boolean hasSeveralJobs() {
    return several;
  }

  /** The longest step that a job plays now beside rivals; 0 if none does. */
  long longestPlayedStepPs() {
    return jobs.stream().mapToLong(BookedJob::playedStepPs).max().orElse(0);
  }

  boolean allKnowTheirPaces() {
    long stepPs = longestPlayedStepPs();
    return jobs.stream().allMatch(job -> job.knowsItsPace(stepPs));
  }

  /** Audits a played round. Returns whether that has changed the paces between jobs. */
  boolean audit(PlayedRound round, Corrections withinJob) {
    boolean changed =
        !round.stalled
            && betweenJobs.audit(
                round.contention(true),
                (double) round.takenPs,
                Corrections.TOLERANCE,
                library.recorder());
    round.closeAudit(withinJob, Optional.of(betweenJobs));
    corrected |= changed;
    return changed;
  }

  /** All changes of one moment are looked at together. */
  void onLoadsChanged() {
    if (!loadsChanged) {
      loadsChanged = true;
      eventQueue.at(
          eventQueue.nowPs(),
          () -> {
            loadsChanged =
                false; // Rivals can only be met in their true phases if all play again together.
            long notable = jobs.stream().mapToInt(job -> job.onRivalsChanged() ? 1 : 0).sum();
            if (notable > 0
                && notable
                    >= SHARE_TO_PLAY_AGAIN * jobs.stream().filter(BookedJob::hasRivals).count()) {
              jobs.forEach(BookedJob::playAgain);
            }
          });
    }
  }

  void onNextRound() {
    hasNews = true;
  }

  /** A job has finished or stalled. */
  void onOver(BookedJob job) {
    hasNews = true;
    if (!job.hasStalled()) {
      endIfAllAreOver();
      return;
    }
    watchdogs++;
    long deadlinePs = job.bookedUntilPs() + plan.scenario().recovery().watchdog().ps();
    eventQueue.at(
        deadlinePs,
        () -> {
          watchdogs--;
          recover(job, AttemptEnd.Reason.STALL);
        });
  }

  /** When some job may next restart by plan. */
  long nextPlannedRestartPs() {
    return attempts.nextPlannedRestartPs(eventQueue.nowPs() - 1);
  }

  private void recover(BookedJob job, AttemptEnd.Reason reason) {
    AttemptEnd end = new AttemptEnd(eventQueue.nowPs(), job.reached(), reason, job.number);
    ledger.add(end);
    attempts.recover(end);
    PlacedJob again = attempts.jobs().get(job.number);
    if (!again.failed()) {
      jobs.set(jobs.indexOf(job), new BookedJob(this, job.number, again, attempts.current()));
      planRestarts();
    }
    hasNews = true;
    endIfAllAreOver();
  }

  private void planRestarts() {
    long atPs = attempts.nextPlannedRestartPs(eventQueue.nowPs());
    if (atPs != Time.NEVER_PS && restartsPs.add(atPs)) {
      eventQueue.at(
          atPs,
          () -> {
            for (BookedJob job : List.copyOf(jobs)) {
              if (!job.isOver() && attempts.restartsAt(job.number, atPs)) {
                job.stop();
                recover(job, AttemptEnd.Reason.PLANNED);
              }
            }
            planRestarts();
          });
    }
  }

  private void endIfAllAreOver() {
    if (watchdogs > 0 || !jobs.stream().allMatch(BookedJob::isOver)) {
      return;
    }
    long progressPs = jobs.stream().mapToLong(BookedJob::bookedUntilPs).max().orElseThrow();
    if (findsTimesAlone) {
      ledger.noteEndsAlone(
          jobs.stream()
              .mapToLong(job -> job.hasStalled() ? Time.NEVER_PS : endAlonePs(job.number))
              .toArray());
    }
    if (jobs.stream().anyMatch(BookedJob::hasStalled)) {
      ledger.end(
          RunEnding.Kind.STALLED,
          progressPs + plan.scenario().recovery().watchdog().ps(),
          progressPs);
    } else {
      ledger.end(RunEnding.Kind.FINISHED, progressPs, progressPs);
    }
  }

  /** Books one job with the others idle, from the times that it already has. */
  private long endAlonePs(int number) {
    Booker alone =
        new Booker(plan, library, new Ledger(), betweenJobs, job -> job == number, false);
    alone.runUntil(RunPlan.LONGEST_PS);
    return alone
        .ledger
        .ending()
        .filter(ending -> ending.kind() == RunEnding.Kind.FINISHED)
        .map(RunEnding::atPs)
        .orElse(Time.NEVER_PS);
  }

  private void runUntil(long ps) {
    while (ledger.ending().isEmpty() && eventQueue.nextPs() <= ps) {
      eventQueue.step();
    }
  }

  /** While a job plays a round, nothing more is known until some job begins its next. */
  private void publish() {
    hasNews = jobs.stream().allMatch(job -> job.knownUntilPs() == Time.NEVER_PS);
    ledger.knownUntil(
        jobs.stream().mapToLong(BookedJob::knownUntilPs).reduce(eventQueue.nextPs(), Math::min));
  }
}
