package weft.engine.reuse.booking;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.reuse.timing.JointProbe;
import weft.engine.reuse.timing.Occurrence;
import weft.engine.reuse.timing.Recorder;
import weft.engine.reuse.timing.Timing;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.units.Time;

/**
 * One operation on its way. It goes at the pace that its share of the ports allows. Where a fault
 * comes or goes under it, that transition is emulated at its own time.
 */
final class OperationRun implements SharedPorts.User {
  private static final double ROUNDING = 1e-9;

  /** Its end is planned anew when its pace changes by more than this. */
  private static final double LIKE_PACES = 0.002;

  private final RunningOperations running;
  private final TimedOperation operation;
  private final Participants ranks;

  /** Whom it meets now, and what it has met for longest. */
  private @Nullable Contention contention;

  private @Nullable Contention longest;
  private double contendedPs;
  private long contentionFromPs;

  /** The share of the operation that is still to do. */
  private double left = 1;

  /** Null during a transition. */
  private @Nullable Timing timing;

  /** Its timing before the transition. */
  private Optional<Timing> before = Optional.empty();

  private int[] parts = {};
  private double alonePs;
  private double stretch = 1;
  private long countedPs;
  private long phaseStartPs;
  private double phaseLeft;
  private int version;
  private boolean metFaultUnharmed;

  /** The ranks that carry out an operation. */
  interface Participants {
    /** The parts of the operation whose time counts for them. */
    int[] parts(Timing timing, boolean inTransition);

    /** The parts of the operation whose traffic they stand for. */
    Timing.Parts loadedParts();

    int job();

    /** For contention within their job. */
    Corrections corrections();

    /** How much sooner than the whole operation their part ends. */
    double leadPs(Timing timing);

    void book(Occurrence what, long fromPs, long toPs, double amount, boolean inTransition);

    void onDelay(int fault, double ps);

    /** {@code met} is the contention that lasted longest, with the time of all. */
    void onEnd(long leadPs, @Nullable Contention met);

    /** The operation will never end, and nothing of it moves after a time. */
    void onStuck(long lastPs, Occurrence what);
  }

  OperationRun(RunningOperations running, TimedOperation operation, Participants ranks) {
    this.running = running;
    this.operation = operation;
    this.ranks = ranks;
  }

  /** Goes on from now: by a transition if a fault is settling, and else at the recorded pace. */
  void proceed() {
    long nowPs = running.eventQueue().nowPs();
    FaultCalendar calendar = running.calendar();
    List<Integer> acting = calendar.actingAt(nowPs);
    OptionalInt settling =
        acting.isEmpty() || metFaultUnharmed
            ? OptionalInt.empty()
            : threats(acting)
                .filter(
                    position ->
                        calendar.isSettling(position, nowPs) && needsTransition(position, acting))
                .findFirst();
    if (settling.isPresent()) {
      pass(settling.getAsInt(), 0, 0);
      return;
    }
    Timing steady = operation.timingUnder(calendar.faults(), acting);
    parts = ranks.parts(steady, false);
    if (Double.isFinite(steady.takenPs(parts))) {
      timing = steady;
      alonePs = Math.max(1, steady.takenPs(parts) - ranks.leadPs(steady));
      countedPs = nowPs;
      phaseStartPs = nowPs;
      phaseLeft = left;
      replan(1);
      running.enter(this);
    } else if (threats(acting)
        .anyMatch(position -> calendar.changesWithin(position, nowPs + 1, Time.NEVER_PS))) {
      pass(steady.blamed(), 0, 0);
    } else {
      ranks.onStuck(nowPs + steady.progressPs(), steady.occurrence());
    }
  }

  /** Some fault has come, gone or settled. */
  void onChange() {
    long nowPs = running.eventQueue().nowPs();
    FaultCalendar calendar = running.calendar();
    List<Integer> acting = calendar.actingAt(nowPs);
    OptionalInt changed =
        threats(allPositions())
            .filter(position -> calendar.changesWithin(position, nowPs, nowPs))
            .findFirst();
    if (changed.isPresent() && needsTransition(changed.getAsInt(), acting)) {
      count();
      double share = operation.transitionShare(calendar.faults(), with(acting, changed.getAsInt()));
      double back = Math.min(1 - left, Math.max(share / 2, share - left));
      pass(changed.getAsInt(), back, settle(back));
    } else if (!operation.timingUnder(calendar.faults(), acting).equals(timing)) {
      settle(0);
      proceed();
    }
  }

  @Override
  public JointProbe.Party at(double pace) {
    return new JointProbe.Party(
        paced(), ranks.loadedParts(), paced().loadOf(ranks.loadedParts()), pace);
  }

  @Override
  public int job() {
    return ranks.job();
  }

  @Override
  public void onRivals(List<JointProbe.Party> parties, int own, boolean betweenJobs) {
    double pace = parties.get(own).pace();
    Corrections.Kind kind =
        Corrections.Kind.of(betweenJobs ? job() : 0, paced().operation().kind(), pace, parties);
    meet(new Contention(kind, parties, own, betweenJobs, 0));
    follow(
        Math.max(
            1,
            (betweenJobs ? running.betweenJobs().orElseThrow() : ranks.corrections()).factorOf(kind)
                / pace));
  }

  @Override
  public void onAlone() {
    meet(null);
    follow(1);
  }

  private void meet(@Nullable Contention next) {
    long nowPs = running.eventQueue().nowPs();
    if (contention != null) {
      contendedPs += (double) (nowPs - contentionFromPs);
      longest =
          longest == null || nowPs - contentionFromPs > longest.lastedPs()
              ? contention.lasting((double) (nowPs - contentionFromPs))
              : longest;
    }
    contention = next;
    contentionFromPs = nowPs;
  }

  private void follow(double newStretch) {
    if (Math.abs(newStretch / stretch - 1) > LIKE_PACES) {
      count();
      replan(newStretch);
    }
  }

  /** Plans its end, given that it goes so many times as slowly as alone. */
  private void replan(double newStretch) {
    stretch = newStretch;
    int planned = ++version;
    running
        .eventQueue()
        .at(
            countedPs + Math.round(left * alonePs * stretch),
            () -> {
              if (planned == version) {
                long leadPs = Math.round(ranks.leadPs(paced()));
                left = 0;
                settle(0);
                end(leadPs);
              }
            });
  }

  private void end(long leadPs) {
    ranks.onEnd(leadPs, longest == null ? null : longest.lasting(contendedPs));
  }

  /**
   * A short operation is emulated whole around any change. A long one only while it can lose data
   * or be stopped.
   */
  private boolean needsTransition(int position, List<Integer> acting) {
    Fault fault = running.calendar().faults().get(position);
    return (fault.activeAt(running.eventQueue().nowPs())
            && !fault.type().slowsLinks()
            && fault.type() != FaultType.LINK_ERRORS)
        || (left > 0
            && operation.transitionShare(running.calendar().faults(), with(acting, position)) == 1);
  }

  private void count() {
    long nowPs = running.eventQueue().nowPs();
    left = Math.max(0, left - (nowPs - countedPs) / stretch / alonePs);
    countedPs = nowPs;
  }

  /**
   * Ends a time at the recorded pace, and books it but for a last share that will be emulated.
   * Returns the share that it left out.
   */
  @CanIgnoreReturnValue
  private double settle(double back) {
    count();
    version++;
    Timing ended = paced();
    double done = phaseLeft - left;
    double leftOut = Math.min(done, back);
    ranks.book(
        ended.occurrence(),
        phaseStartPs,
        Math.max(phaseStartPs, countedPs - Math.round(leftOut * alonePs)),
        done - leftOut,
        false);
    if (ended.blamed() != Fault.NONE) {
      ended
          .occurrence()
          .divide(
              done * (ended.takenPs(parts) - operation.healthy().takenPs(parts)), ended.blamed())
          .forEach(ranks::onDelay);
    }
    running.leave(this);
    meet(null);
    before = Optional.of(ended);
    timing = null;
    return leftOut;
  }

  /**
   * Emulates the next share of the operation. The excerpt begins {@code back} before the point that
   * it has reached, and {@code unbooked} of that has yet to be booked.
   */
  private void pass(int cause, double back, double unbooked) {
    long nowPs = running.eventQueue().nowPs();
    FaultCalendar calendar = running.calendar();
    long startPs = nowPs - Math.round(back * alonePs);
    List<Integer> open = with(calendar.actingAt(nowPs), cause);
    Recorder.Transition transition;
    double takenPs;
    Timing base = before.orElse(operation.healthy());
    int[] own = ranks.parts(base, true);
    // A fault that comes before the transition is over has to be in it.
    while (true) {
      int known = open.size();
      Recorder.Transition tried = running.transition(operation, open, startPs);
      transition = tried;
      takenPs =
          IntStream.of(own)
              .mapToDouble(
                  part ->
                      Double.isNaN(tried.takenPs()[part])
                          ? tried.share() * base.takenPs(new int[] {part})
                          : tried.takenPs()[part])
              .max()
              .orElseThrow();
      long lastPs = startPs + (Double.isFinite(takenPs) ? (long) takenPs : transition.progressPs());
      open = withThreatsWithin(open, startPs, lastPs);
      if (open.size() == known) {
        break;
      }
    }
    double gained = Math.min(left, transition.share() - back);
    double healthyPs = operation.healthy().takenPs(own);
    long bookFromPs = nowPs - Math.round(unbooked * alonePs);
    if (Double.isInfinite(takenPs)) {
      ranks.onStuck(startPs + transition.progressPs(), transition.occurrence());
      return;
    }
    double spentPs =
        Math.max(
            (gained + back) * healthyPs * Math.min(1, takenPs / transition.share() / healthyPs),
            takenPs - (transition.share() - back - gained) * healthyPs);
    transition
        .occurrence()
        .divide(spentPs - (gained + back) * healthyPs, cause)
        .forEach(ranks::onDelay);
    metFaultUnharmed =
        transition.occurrence().observed().orElseThrow().report().counters().droppedBytes == 0;
    Occurrence what = transition.occurrence();
    running
        .eventQueue()
        .at(
            startPs + Math.round(spentPs),
            () -> {
              ranks.book(what, bookFromPs, running.eventQueue().nowPs(), gained + unbooked, true);
              left -= gained;
              if (left > ROUNDING) {
                proceed();
              } else {
                end(0);
              }
            });
  }

  private List<Integer> withThreatsWithin(List<Integer> open, long fromPs, long toPs) {
    return IntStream.concat(
            open.stream().mapToInt(Integer::intValue),
            threats(allPositions())
                .filter(position -> running.calendar().changesWithin(position, fromPs, toPs)))
        .distinct()
        .sorted()
        .boxed()
        .toList();
  }

  private IntStream threats(List<Integer> positions) {
    return positions.stream()
        .mapToInt(Integer::intValue)
        .filter(position -> operation.isThreat(running.calendar().faults(), position));
  }

  private List<Integer> allPositions() {
    return IntStream.range(0, running.calendar().faults().size()).boxed().toList();
  }

  private static List<Integer> with(List<Integer> positions, int another) {
    return Stream.concat(positions.stream(), Stream.of(another)).distinct().sorted().toList();
  }

  private Timing paced() {
    return Objects.requireNonNull(timing);
  }
}
