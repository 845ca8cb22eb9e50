package weft.engine.reuse.booking;

import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.AttemptEnd;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.sharing.PortLoad;
import weft.units.Time;
import weft.workload.core.PlacedJob;
import weft.workload.core.RoundSchedule;

/**
 * Takes one attempt at a job through its rounds. Beside rivals it plays them until its pace has
 * settled. It then books many at once, and leaves its mean load on the ports meanwhile.
 */
final class BookedJob {
  /** While a slower rival plays one round, a job plays about so many of its own, evenly spaced. */
  private static final int SAMPLES_OF_A_RIVALS_ROUND = 12;

  /** A sampled step stands for at least so many; otherwise all are played. */
  private static final int FEWEST_SAMPLED_STEPS = 8;

  /**
   * A job's delay follows the load of its rivals until that has changed by this share, and its pace
   * by the next. The jobs then play again.
   */
  private static final double NOTABLE_LOAD_CHANGE = 0.3;

  private static final double NOTABLE_PACE_CHANGE = 0.015;

  /** A repeat is booked anew when its pace has moved by this share. */
  private static final double LIKE_PACES = 0.003;

  final int number;
  private final Booker run;
  private final PlacedJob spec;
  private final Attempt attempt;
  private final RoundSchedule roundSchedule;
  private final EventQueue eventQueue;
  private final FaultCalendar calendar;
  private final Map<Boolean, AuditedScripts> scripts = new HashMap<>();
  private final PlayedPace pace;

  /** The faults and the load of the rivals under which that pace was found. */
  private List<Integer> pacedUnder = List.of();

  private double pacedBeside;
  private double beside;
  private int paces;
  private long rounds;
  private long savedPs;
  private long bookedUntilPs;
  private boolean playing;
  private boolean justPlayed;

  /** True once it has found its pace. */
  private boolean resting;

  private boolean stalled;
  private boolean over;
  private @Nullable Repeat repeat;

  /** Rounds that have been booked at once, and are still to pass. */
  private static final class Repeat extends SharedPorts.MeanLoad {
    Booking booking;

    Repeat(int job, Booking booking, Supplier<PortLoad> load) {
      super(job, load);
      this.booking = booking;
    }
  }

  BookedJob(Booker run, int number, PlacedJob spec, Attempt attempt) {
    this.run = run;
    this.number = number;
    this.spec = spec;
    this.attempt = attempt;
    eventQueue = run.running().eventQueue();
    calendar = run.running().calendar();
    roundSchedule = spec.scripted().roundSchedule();
    bookedUntilPs = spec.startPs();
    pace = new PlayedPace(run.jobCount());
    // Jobs that start together have all arrived before any of them looks at its rivals.
    eventQueue.at(
        spec.startPs(),
        () -> {
          arrive();
          eventQueue.at(spec.startPs(), this::nextRound);
        });
  }

  AttemptEnd.Reached reached() {
    return new AttemptEnd.Reached(rounds, savedPs);
  }

  long rounds() {
    return rounds;
  }

  /** The time before which nothing of it is still to be booked. */
  long knownUntilPs() {
    return playing ? bookedUntilPs : Time.NEVER_PS;
  }

  long bookedUntilPs() {
    return bookedUntilPs;
  }

  boolean isOver() {
    return over;
  }

  boolean hasStalled() {
    return stalled;
  }

  /** How long its step takes, if it is finding its pace beside rivals; otherwise 0. */
  long playedStepPs() {
    return isRunning() && pacedBeside > 0 && !resting ? scriptsOf(false).healthy().takenPs : 0;
  }

  /** Whether its steps cover so much time and have settled, or need not. */
  boolean knowsItsPace(long spanPs) {
    return playedStepPs() == 0 || (pace.hasSettled() && pace.spanPs() >= spanPs);
  }

  /**
   * Other jobs have come, gone or changed their routes. Returns whether that calls for playing
   * again.
   */
  boolean onRivalsChanged() {
    if (!isRunning()) {
      return false;
    }
    beside = run.neighbours().loadBeside(number);
    // More load may slow a job that little has slowed so far.
    if (beside > 2 * pacedBeside) {
      playAgain();
      return true;
    }
    if (pace.size() == 0) {
      return false;
    }
    double periodPs = pacePs();
    if (resting
        && repeat != null
        && Math.abs(periodPs / repeat.booking.periodPs() - 1) > LIKE_PACES) {
      cutRepeatShort();
    }
    return Math.abs(beside / pacedBeside - 1) > NOTABLE_LOAD_CHANGE
        && Math.abs(periodPs / pace.meanPs() - 1) > NOTABLE_PACE_CHANGE;
  }

  boolean hasRivals() {
    return isRunning() && beside + pacedBeside > 0;
  }

  /** Has it find its pace again, if it has or had rivals. */
  void playAgain() {
    if (hasRivals()) {
      forgetPace(pacedUnder);
      cutRepeatShort();
    }
  }

  /** Ends it now, without the round that is under way. */
  void stop() {
    over = true;
    playing = false;
    Repeat own = repeat;
    if (own != null) {
      rounds += own.booking.finishedBy(eventQueue.nowPs());
      run.running().ports().remove(own);
    }
    leave();
  }

  private void leave() {
    if (run.neighbours().set(number, Footprint.NONE)) {
      run.onLoadsChanged();
    }
  }

  private boolean isRunning() {
    return !over && spec.startPs() <= eventQueue.nowPs();
  }

  /** The mean of its played steps, with their delay in proportion to the rivals' load now. */
  private double pacePs() {
    double alonePs = (double) scriptsOf(false).alone(calendar, pacedUnder).takenPs;
    return alonePs + (pace.meanPs() - alonePs) * beside / pacedBeside;
  }

  private void arrive() {
    if (run.hasSeveralJobs()) {
      showLoad(List.of());
    }
  }

  private void showLoad(List<Integer> acting) {
    if (run.neighbours().set(number, scriptsOf(false).meanLoad(calendar, acting).busy())) {
      run.onLoadsChanged();
    }
  }

  private AuditedScripts scriptsOf(boolean saves) {
    return scripts.computeIfAbsent(saves, key -> run.library().of(spec, attempt, saves, calendar));
  }

  private void forgetPace(List<Integer> acting) {
    pace.clear();
    paces++;
    pacedUnder = acting;
    resting = false;
    beside = run.neighbours().loadBeside(number);
    pacedBeside = beside;
  }

  private void nextRound() {
    run.onNextRound();
    List<Integer> acting = calendar.actingAt(eventQueue.nowPs());
    AuditedScripts next = scriptsOf(roundSchedule.saves(rounds));
    if (!roundSchedule.saves(rounds)) {
      run.ledger().noteHealthyStep(number, next.healthy().takenPs);
    }
    long roomPs = roomPs(next.scripts());
    boolean hasRoom = roomPs >= next.healthy().takenPs;
    if (!acting.equals(pacedUnder) || rounds == 0) {
      if (hasRoom && run.hasSeveralJobs()) {
        showLoad(acting);
      }
      forgetPace(acting);
    }
    if (!(hasRoom
        && (pacedBeside == 0
            ? repeatAlone(next, acting, roomPs)
            : !roundSchedule.saves(rounds) && repeatBeside(next, acting, roomPs)))) {
      play(next, roomPs);
    }
  }

  private void play(AuditedScripts next, long roomPs) {
    long fromPs = eventQueue.nowPs();
    int paceAtStart = paces;
    playing = true;
    new RoundPlay(
            next.scripts(),
            run.running(),
            new RoundPlay.Player(number, spec.startPs(), rounds == 0, next.corrections()),
            round -> {
              if (over) {
                return;
              }
              if (run.audit(round, next.corrections())) {
                forgetPace(pacedUnder);
              } else if (!round.stalled
                  && !next.scripts().saves()
                  && paces == paceAtStart
                  && pacedBeside > 0
                  && round.takenPs <= roomPs) {
                pace.add(round);
              }
              playing = false;
              justPlayed = true;
              Booking booking =
                  new Booking(
                      number,
                      attempt.number(),
                      fromPs,
                      1,
                      Math.max(1, round.takenPs),
                      round,
                      costsPs(round, next),
                      round.error);
              run.ledger().add(booking);
              bookedUntilPs = booking.untilPs();
              eventQueue.at(bookedUntilPs, () -> finish(booking));
            })
        .start();
  }

  private boolean repeatAlone(AuditedScripts next, List<Integer> acting, long roomPs) {
    PlayedRound like = next.alone(calendar, acting);
    return !like.stalled && repeat(next, like, like.takenPs, roomPs, like.error) > 0;
  }

  /**
   * Its steps have to cover one step of each rival that plays, in which that has all of its phases.
   */
  private boolean repeatBeside(AuditedScripts next, List<Integer> acting, long roomPs) {
    long rivalStepPs = run.longestPlayedStepPs();
    if (pace.size() == 0 || next.alone(calendar, acting).stalled) {
      return false;
    }
    // It stays for the rivals that have yet to find their paces, but not for ever.
    resting |= knowsItsPace(rivalStepPs) && (run.allKnowTheirPaces() || pace.outlasts(rivalStepPs));
    if (resting) {
      return repeat(
              next,
              pace.typical(),
              Math.round(pacePs()),
              roomPs,
              pace.typical().error + pace.drift())
          > 0;
    }
    long gapPs = rivalStepPs / SAMPLES_OF_A_RIVALS_ROUND;
    long count =
        justPlayed && gapPs >= FEWEST_SAMPLED_STEPS * pace.last().takenPs
            ? repeat(
                next, pace.last(), pace.last().takenPs, Math.min(roomPs, gapPs), pace.last().error)
            : 0;
    pace.repeatLast(count);
    return count > 0;
  }

  /** Books like rounds for as long as there is room. Returns how many. */
  private long repeat(
      AuditedScripts next, PlayedRound like, long takenPs, long roomPs, double error) {
    long periodPs = Math.max(1, takenPs);
    long count = Math.min(roundSchedule.alikeFrom(rounds), roomPs / periodPs);
    if (count > 0) {
      List<Integer> acting = pacedUnder;
      Repeat begun =
          new Repeat(
              number,
              new Booking(
                  number,
                  attempt.number(),
                  eventQueue.nowPs(),
                  count,
                  periodPs,
                  like,
                  costsPs(like, next),
                  error),
              () -> next.meanLoad(calendar, acting));
      repeat = begun;
      justPlayed = false;
      run.ledger().add(begun.booking);
      if (run.hasSeveralJobs()) {
        run.running().ports().add(begun);
      }
      planEnd(begun);
    }
    return count;
  }

  /** The round that is under way keeps its pace. */
  private void cutRepeatShort() {
    Repeat own = repeat;
    long count = own == null ? 0 : own.booking.finishedBy(eventQueue.nowPs() - 1) + 1;
    if (own != null && count < own.booking.count()) {
      own.booking = run.ledger().shorten(own.booking, count);
      planEnd(own);
    }
  }

  @SuppressWarnings("ReferenceEquality") // A booking that has been shortened is another object.
  private void planEnd(Repeat own) {
    Booking planned = own.booking;
    bookedUntilPs = planned.untilPs();
    eventQueue.at(
        bookedUntilPs,
        () -> {
          if (own.booking == planned && !over) {
            repeat = null;
            run.running().ports().remove(own);
            finish(planned);
          }
        });
  }

  private void finish(Booking booking) {
    if (over) {
      return;
    }
    stalled = booking.round().stalled;
    if (!stalled) {
      rounds += booking.count();
      savedPs =
          booking.round().scripts.saves() || spec.scripted().keepsEveryRound()
              ? bookedUntilPs
              : savedPs;
    }
    over = stalled || rounds == roundSchedule.rounds();
    if (over) {
      leave();
      run.onOver(this);
    } else {
      nextRound();
    }
  }

  /** How long the faults are sure to stay as they are. */
  private long roomPs(RoundScripts next) {
    long nowPs = eventQueue.nowPs();
    boolean dying =
        IntStream.range(0, calendar.faults().size())
            .anyMatch(
                position ->
                    calendar.killsAtPs(position, spec.startPs()) <= nowPs
                        && next.ranksOf(calendar.faults().get(position)).findAny().isPresent());
    return dying || !calendar.isCalmAt(nowPs)
        ? 0
        : Longs.min(calendar.nextChangePs(nowPs), run.nextPlannedRestartPs(), RunPlan.LONGEST_PS)
            - nowPs;
  }

  /**
   * What a round took beyond a healthy one is divided among the faults by the delays that they
   * caused.
   */
  private static Map<Integer, Double> costsPs(PlayedRound round, AuditedScripts of) {
    double delaysPs = round.delaysPs.values().stream().mapToDouble(Double::doubleValue).sum();
    double excessPs = Math.min(delaysPs, (double) (round.takenPs - of.healthy().takenPs));
    return excessPs <= 0
        ? Map.of()
        : Maps.transformValues(round.delaysPs, ps -> excessPs * ps / delaysPs);
  }
}
