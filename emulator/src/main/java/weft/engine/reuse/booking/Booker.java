package weft.engine.reuse.booking;

import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.engine.core.RunEnding;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.Course;
import weft.workload.core.ScriptedJob;

/** Takes the jobs of a run through their rounds, and enters them in a ledger. */
public final class Booker {
  /** The clock cannot run much longer without overflowing. */
  public static final long LONGEST_RUN_PS = 100 * 86_400 * Time.SECOND_PS;

  /**
   * Jobs that run side by side are played until each has had this many steps, and then go on at
   * their mean pace.
   */
  private static final int STEPS_TO_LEARN = 3;

  private final Scenario scenario;
  private final ScriptLibrary library;
  private final Ledger ledger;
  private final FaultCalendar calendar;
  private final RunningOperations running;
  private final Agenda agenda;
  private final JobAttempts attempts;
  private final List<Job> jobs = new ArrayList<>();

  /**
   * What the jobs' recent steps were played under: the faults that acted, and the jobs that ran.
   */
  private List<Object> conditions = List.of();

  public Booker(RunPlan plan, ScriptLibrary library, Ledger ledger) {
    this.library = library;
    this.ledger = ledger;
    scenario = plan.scenario();
    calendar = new FaultCalendar(scenario.faults(), scenario.recovery(), Optional.empty());
    running = new RunningOperations(calendar);
    agenda = running.agenda();
    attempts =
        new JobAttempts(
            scenario, new HealthTimeline(plan.topology(), scenario.faults()), plan.workload());
    begin();
  }

  /** Does a little of the work. Returns false if there is none. */
  public boolean step() {
    return agenda.step();
  }

  private void begin() {
    jobs.clear();
    Attempt attempt = attempts.current();
    attempt
        .workload()
        .scriptedJobs()
        .forEach(spec -> jobs.add(new Job(jobs.size(), spec, attempt)));
    jobs.forEach(job -> agenda.at(job.startPs, job::nextRound));
    publish();
  }

  private void publish() {
    if (jobs.stream().anyMatch(job -> !job.over || job.deadlinePs != Time.NEVER_PS)) {
      ledger.knownUntil(
          jobs.stream()
              .mapToLong(job -> job.over ? job.deadlinePs : job.bookedUntilPs)
              .min()
              .orElseThrow());
      return;
    }
    long progressPs = jobs.stream().mapToLong(job -> job.bookedUntilPs).max().orElseThrow();
    long deadlinePs = progressPs + scenario.recovery().watchdog().ps();
    if (jobs.stream().noneMatch(job -> job.stalled)) {
      ledger.end(RunEnding.Kind.FINISHED, progressPs, progressPs);
      return;
    }
    AttemptEnd end = new AttemptEnd(deadlinePs, jobs.get(0).reached(), false);
    ledger.add(end);
    if (attempts.recover(end)) {
      begin();
    } else {
      ledger.end(RunEnding.Kind.STALLED, deadlinePs, progressPs);
    }
  }

  /** Sets the watchdog of one of several jobs, which has stalled. */
  private void watch(Job job) {
    job.deadlinePs = job.bookedUntilPs + scenario.recovery().watchdog().ps();
    agenda.at(
        job.deadlinePs,
        () -> {
          AttemptEnd end = new AttemptEnd(job.deadlinePs, job.reached(), false, job.number);
          job.deadlinePs = Time.NEVER_PS;
          ledger.add(end);
          attempts.recover(end);
          Attempt attempt = attempts.current();
          if (attempt.startsRanks()) {
            Job again =
                new Job(job.number, attempt.workload().scriptedJobs().get(job.number), attempt);
            jobs.set(job.number, again);
            agenda.at(again.startPs, again::nextRound);
          }
          publish();
        });
  }

  /** One job in one attempt. */
  private final class Job {
    private final int number;
    private final ScriptedJob spec;
    private final Attempt attempt;
    private final Course course;
    private final long startPs;
    private final Map<Boolean, RoundScripts> scripts = new HashMap<>();

    /** The steps that it has played beside other jobs under the present conditions. */
    private final List<PlayedRound> recent = new ArrayList<>();

    private long recentPs;
    private long rounds;
    private long savedPs;
    private long bookedUntilPs;
    private boolean stalled;
    private boolean over;

    /** When its own watchdog will fire. */
    private long deadlinePs = Time.NEVER_PS;

    Job(int number, ScriptedJob spec, Attempt attempt) {
      this.number = number;
      this.spec = spec;
      this.attempt = attempt;
      course = spec.scripted().course();
      startPs = Math.max(attempt.startPs(), spec.startPs());
      bookedUntilPs = startPs;
    }

    AttemptEnd.Reached reached() {
      return new AttemptEnd.Reached(rounds, savedPs);
    }

    boolean isRunning() {
      return !over && startPs <= agenda.nowPs();
    }

    void nextRound() {
      long nowPs = agenda.nowPs();
      RoundScripts next =
          scripts.computeIfAbsent(course.saves(rounds), saves -> library.of(spec, attempt, saves));
      PlayedRound healthy = alone(next, List.of());
      if (!next.saves()) {
        ledger.noteHealthyStep(number, healthy.takenPs);
      }
      List<Job> others = jobs.stream().filter(job -> job.isRunning() && !job.equals(this)).toList();
      List<Object> now =
          List.of(calendar.actingAt(nowPs), jobs.stream().filter(Job::isRunning).toList());
      if (!now.equals(conditions)) {
        conditions = now;
        jobs.forEach(Job::forgetRecent);
      }
      long roomPs = roomPs(next, others);
      if (others.isEmpty()
          ? roomPs >= healthy.takenPs && repeatAlone(next, roomPs)
          : !next.saves() && repeatBeside(others, roomPs)) {
        return;
      }
      new RoundPlay(
              next,
              running,
              attempt.startPs(),
              rounds == 0,
              round -> {
                if (!round.stalled
                    && !next.saves()
                    && now.equals(conditions)
                    && round.takenPs <= roomPs) {
                  recent.add(round);
                  recentPs += round.takenPs;
                }
                book(nowPs, 1, round.takenPs, round);
              })
          .start();
    }

    private boolean repeatAlone(RoundScripts next, long roomPs) {
      PlayedRound like = alone(next, calendar.actingAt(agenda.nowPs()));
      return !like.stalled && repeat(like, like.takenPs, roomPs);
    }

    private boolean repeatBeside(List<Job> others, long roomPs) {
      if (!hasLearnt() || !others.stream().allMatch(Job::hasLearnt)) {
        return false;
      }
      long meanPs = meanPs();
      return repeat(
          Collections.min(
              recent, Comparator.comparingLong(each -> Math.abs(each.takenPs - meanPs))),
          meanPs,
          roomPs);
    }

    /** How long the conditions are sure to last. */
    private long roomPs(RoundScripts next, List<Job> others) {
      long nowPs = agenda.nowPs();
      boolean dying =
          IntStream.range(0, calendar.faults().size())
              .anyMatch(
                  position ->
                      calendar.killsAtPs(position, attempt.startPs()) <= nowPs
                          && next.ranksOf(calendar.faults().get(position)).findAny().isPresent());
      long startsPs =
          jobs.stream()
              .mapToLong(job -> job.over ? job.deadlinePs : job.startPs)
              .filter(ps -> ps > nowPs)
              .min()
              .orElse(Time.NEVER_PS);
      long endsPs = others.stream().mapToLong(Job::expectedEndPs).min().orElse(Time.NEVER_PS);
      return dying || !calendar.isCalmAt(nowPs)
          ? 0
          : Longs.min(calendar.nextChangePs(nowPs), startsPs, endsPs, LONGEST_RUN_PS) - nowPs;
    }

    private long expectedEndPs() {
      return recent.isEmpty()
          ? Time.NEVER_PS
          : bookedUntilPs
              + (long)
                  Math.min((double) LONGEST_RUN_PS, (double) (course.rounds() - rounds) * meanPs());
    }

    private boolean hasLearnt() {
      return recent.size() >= STEPS_TO_LEARN;
    }

    private long meanPs() {
      return recentPs / recent.size();
    }

    private void forgetRecent() {
      recent.clear();
      recentPs = 0;
    }

    private boolean repeat(PlayedRound like, long periodPs, long roomPs) {
      long count = Math.min(course.alikeFrom(rounds), roomPs / Math.max(1, periodPs));
      if (count > 0) {
        book(agenda.nowPs(), count, periodPs, like);
      }
      return count > 0;
    }

    private void book(long fromPs, long count, long takenPs, PlayedRound round) {
      long periodPs = Math.max(1, takenPs);
      ledger.add(
          new Booking(number, attempt.number(), fromPs, count, periodPs, round, costsPs(round)));
      bookedUntilPs = fromPs + count * periodPs;
      stalled = round.stalled;
      if (!stalled) {
        rounds += count;
        savedPs =
            round.scripts.saves() || spec.scripted().keepsEveryRound() ? bookedUntilPs : savedPs;
      }
      // The job counts as running until its last round is over.
      agenda.at(
          bookedUntilPs,
          () -> {
            over = stalled || rounds == course.rounds();
            if (stalled && attempt.workload().severalJobs().isPresent()) {
              watch(this);
            }
            if (over) {
              publish();
            } else {
              nextRound();
            }
          });
      publish();
    }

    /**
     * What a round took beyond a healthy one is divided among the faults by the delays that they
     * caused.
     */
    private Map<Integer, Double> costsPs(PlayedRound round) {
      double delaysPs = round.delaysPs.values().stream().mapToDouble(Double::doubleValue).sum();
      double excessPs =
          Math.min(delaysPs, (double) (round.takenPs - alone(round.scripts, List.of()).takenPs));
      return excessPs <= 0
          ? Map.of()
          : Maps.transformValues(round.delaysPs, ps -> excessPs * ps / delaysPs);
    }

    /** The round as it goes with no other job, under faults that neither come nor go. */
    private PlayedRound alone(RoundScripts next, List<Integer> acting) {
      return next.calmRounds()
          .computeIfAbsent(
              acting,
              key -> {
                RunningOperations own = new RunningOperations(calendar.frozenAt(acting));
                List<PlayedRound> played = new ArrayList<>();
                new RoundPlay(next, own, 0, true, played::add).start();
                while (played.isEmpty()) {
                  own.agenda().step();
                }
                return played.get(0);
              });
    }
  }
}
