package weft.engine.reuse.booking;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.reuse.timing.Occurrence;
import weft.engine.reuse.timing.Recorder;
import weft.engine.reuse.timing.Timing;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.units.Time;

/**
 * One operation on its way. It goes at its recorded pace, less the drag of other operations. Where
 * a fault comes or goes under it, that passage is emulated at its own time.
 */
final class OperationRun {
  private static final double ROUNDING = 1e-9;

  private final RunningOperations running;
  private final TimedOperation operation;
  private final Participants ranks;
  private final List<OperationRun> draggers = new ArrayList<>();

  /** The share of the operation that is still to do. */
  private double left = 1;

  /** Null during a passage. */
  private @Nullable Timing timing;

  /** Its timing before the passage. */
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
    int[] parts(Timing timing, boolean inPassage);

    /** Whether other ranks' traffic can meet theirs. */
    boolean meets(Participants other);

    /** How much sooner than the whole operation their part ends. */
    double leadPs(Timing timing);

    void book(Occurrence what, long fromPs, double amount, boolean inPassage);

    void onDelay(int fault, double ps);

    void onEnd(long leadPs);

    /** The operation will never end, and nothing of it moves after a time. */
    void onStuck(long lastPs, Occurrence what);
  }

  OperationRun(RunningOperations running, TimedOperation operation, Participants ranks) {
    this.running = running;
    this.operation = operation;
    this.ranks = ranks;
  }

  /** Goes on from now: by a passage if a fault is settling, and else at the recorded pace. */
  void proceed() {
    long nowPs = running.agenda().nowPs();
    FaultCalendar calendar = running.calendar();
    List<Integer> acting = calendar.actingAt(nowPs);
    OptionalInt settling =
        acting.isEmpty() || metFaultUnharmed
            ? OptionalInt.empty()
            : threats(acting)
                .filter(
                    position ->
                        calendar.isSettling(position, nowPs) && needsPassage(position, acting))
                .findFirst();
    if (settling.isPresent()) {
      pass(settling.getAsInt(), 0);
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
      running.enter(this);
    } else if (threats(acting)
        .anyMatch(position -> calendar.changesWithin(position, nowPs + 1, Time.NEVER_PS))) {
      pass(steady.blamed(), 0);
    } else {
      ranks.onStuck(nowPs + steady.progressPs(), steady.occurrence());
    }
  }

  /** Some fault has come, gone or settled. */
  void onChange() {
    long nowPs = running.agenda().nowPs();
    FaultCalendar calendar = running.calendar();
    List<Integer> acting = calendar.actingAt(nowPs);
    OptionalInt changed =
        threats(allPositions())
            .filter(position -> calendar.changesWithin(position, nowPs, nowPs))
            .findFirst();
    if (changed.isPresent() && needsPassage(changed.getAsInt(), acting)) {
      settle();
      double share = operation.passageShare(calendar.faults(), with(acting, changed.getAsInt()));
      pass(changed.getAsInt(), Math.min(1 - left, Math.max(share / 2, share - left)));
    } else if (!operation.timingUnder(calendar.faults(), acting).equals(timing)) {
      settle();
      proceed();
    }
  }

  /** Takes note of another operation, and returns whether it slows this one. */
  @CanIgnoreReturnValue
  boolean meet(OperationRun other) {
    return ranks.meets(other.ranks)
        && paced().sharesPortsWith(other.paced())
        && draggers.add(other);
  }

  /** Whether another operation slowed it until now. */
  boolean forget(OperationRun other) {
    return draggers.remove(other);
  }

  /** Counts its progress so far, and plans its end under the present drags. */
  void replan() {
    count();
    stretch = paced().stretchBy(Lists.transform(draggers, OperationRun::paced));
    int planned = ++version;
    running
        .agenda()
        .at(
            countedPs + Math.round(left * alonePs * stretch),
            () -> {
              if (planned == version) {
                long leadPs = Math.round(ranks.leadPs(paced()));
                left = 0;
                settle();
                ranks.onEnd(leadPs);
              }
            });
  }

  /**
   * A short operation is emulated whole around any change. A long one only while it can lose data
   * or be stopped.
   */
  private boolean needsPassage(int position, List<Integer> acting) {
    Fault fault = running.calendar().faults().get(position);
    return (fault.activeAt(running.agenda().nowPs())
            && !fault.type().slowsLinks()
            && fault.type() != FaultType.LINK_ERRORS)
        || (left > 0
            && operation.passageShare(running.calendar().faults(), with(acting, position)) == 1);
  }

  private void count() {
    long nowPs = running.agenda().nowPs();
    left = Math.max(0, left - (nowPs - countedPs) / stretch / alonePs);
    countedPs = nowPs;
  }

  /** Ends a stretch at the recorded pace, and books it. */
  private void settle() {
    count();
    version++;
    Timing ended = paced();
    double done = phaseLeft - left;
    ranks.book(ended.occurrence(), phaseStartPs, done, false);
    if (ended.blamed() != Fault.NONE) {
      ended
          .occurrence()
          .divide(
              done * (ended.takenPs(parts) - operation.healthy().takenPs(parts)), ended.blamed())
          .forEach(ranks::onDelay);
    }
    running.leave(this);
    draggers.clear();
    before = Optional.of(ended);
    timing = null;
  }

  /**
   * Emulates the next share of the operation. The excerpt begins {@code back} before the point that
   * it has reached.
   */
  private void pass(int cause, double back) {
    long nowPs = running.agenda().nowPs();
    FaultCalendar calendar = running.calendar();
    long startPs = nowPs - Math.round(back * alonePs);
    List<Integer> open = with(calendar.actingAt(nowPs), cause);
    Recorder.Passage passage;
    double takenPs;
    Timing base = before.orElse(operation.healthy());
    int[] own = ranks.parts(base, true);
    // A fault that comes before the passage is over has to be in it.
    while (true) {
      int known = open.size();
      Recorder.Passage tried = running.passage(operation, open, startPs);
      passage = tried;
      takenPs =
          IntStream.of(own)
              .mapToDouble(
                  part ->
                      Double.isNaN(tried.takenPs()[part])
                          ? tried.share() * base.takenPs(new int[] {part})
                          : tried.takenPs()[part])
              .max()
              .orElseThrow();
      long lastPs = startPs + (Double.isFinite(takenPs) ? (long) takenPs : passage.progressPs());
      open = withThreatsWithin(open, startPs, lastPs);
      if (open.size() == known) {
        break;
      }
    }
    double gained = Math.min(left, passage.share() - back);
    double healthyPs = operation.healthy().takenPs(own);
    if (back > 0) {
      ranks.book(base.occurrence(), nowPs, -back, true);
    }
    if (Double.isInfinite(takenPs)) {
      ranks.onStuck(startPs + passage.progressPs(), passage.occurrence());
      return;
    }
    double spentPs =
        Math.max(
            (gained + back) * healthyPs * Math.min(1, takenPs / passage.share() / healthyPs),
            takenPs - (passage.share() - back - gained) * healthyPs);
    passage
        .occurrence()
        .divide(spentPs - (gained + back) * healthyPs, cause)
        .forEach(ranks::onDelay);
    metFaultUnharmed =
        passage.occurrence().observed().orElseThrow().report().counters().droppedBytes == 0;
    Occurrence what = passage.occurrence();
    running
        .agenda()
        .at(
            startPs + Math.round(spentPs),
            () -> {
              ranks.book(what, nowPs, gained + back, true);
              left -= gained;
              if (left > ROUNDING) {
                proceed();
              } else {
                ranks.onEnd(0);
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
