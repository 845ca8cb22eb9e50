package weft.engine.reuse.booking;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import weft.fault.Fault;
import weft.scenario.spec.RecoverySpec;
import weft.units.Time;

/**
 * When faults act, by their positions in the scenario. A cut acts until routes have taken its links
 * in again.
 */
final class FaultCalendar {
  private final List<Fault> faults;
  private final RecoverySpec recovery;
  private final Optional<List<Integer>> frozen;

  /** The last answer, and the times between which it holds. */
  private List<Integer> acting = List.of();

  private long fromPs;
  private long untilPs = -1;

  /** With {@code frozen}, those faults act at all times and no other ever does. */
  FaultCalendar(List<Fault> faults, RecoverySpec recovery, Optional<List<Integer>> frozen) {
    this.faults = faults;
    this.recovery = recovery;
    this.frozen = frozen;
  }

  List<Fault> faults() {
    return faults;
  }

  FaultCalendar frozenAt(List<Integer> positions) {
    return new FaultCalendar(faults, recovery, Optional.of(positions));
  }

  /** The faults that act at a time. The list is the same object until the next change. */
  List<Integer> actingAt(long ps) {
    if (ps < fromPs || ps >= untilPs) {
      fromPs = ps;
      untilPs =
          frozen.isPresent()
              ? Time.NEVER_PS
              : faults.stream()
                  .mapToLong(fault -> nextChangePs(fault, ps))
                  .min()
                  .orElse(Time.NEVER_PS);
      acting =
          frozen.orElseGet(
              () ->
                  IntStream.range(0, faults.size())
                      .filter(
                          position ->
                              faults.get(position).activeAt(ps)
                                  || (faults.get(position).type().cutsLinks()
                                      && isSettling(position, ps)))
                      .boxed()
                      .toList());
    }
    return acting;
  }

  /** The next time after {@code ps} at which a fault comes, goes or has settled. */
  long nextChangePs(long ps) {
    actingAt(ps);
    return untilPs;
  }

  /** Whether a fault came or went so lately that not every device has adapted. */
  boolean isSettling(int position, long ps) {
    return frozen.isEmpty()
        && faults.get(position).nextChangePs(ps - settlingPs(faults.get(position))) <= ps;
  }

  /** Whether nothing is settling at a time. */
  boolean isCalmAt(long ps) {
    return IntStream.range(0, faults.size()).noneMatch(position -> isSettling(position, ps));
  }

  /** Whether a fault comes or goes in a span, both ends included. */
  boolean changesWithin(int position, long firstPs, long lastPs) {
    long changePs = faults.get(position).nextChangePs(firstPs - 1);
    return frozen.isEmpty() && changePs != Time.NEVER_PS && changePs <= lastPs;
  }

  /** Whether none of some faults comes or goes in a span, or is detected or routed round then. */
  boolean isQuiet(List<Integer> positions, long firstPs, long lastPs) {
    return LongStream.of(0, recovery.detection().ps(), recovery.convergedAfterPs())
        .noneMatch(
            delayPs ->
                positions.stream()
                    .anyMatch(
                        position -> changesWithin(position, firstPs - delayPs, lastPs - delayPs)));
  }

  /** When a fault kills the GPUs of an attempt that began at a time; never, if it does not. */
  long killsAtPs(int position, long attemptStartPs) {
    Fault fault = faults.get(position);
    return frozen.isEmpty() && fault.type().killsGpus() && fault.endPs() > attemptStartPs
        ? fault.atPs()
        : Time.NEVER_PS;
  }

  private long nextChangePs(Fault fault, long ps) {
    long earlierPs = fault.nextChangePs(ps - settlingPs(fault));
    return earlierPs == Time.NEVER_PS
        ? earlierPs
        : Math.min(fault.nextChangePs(ps), earlierPs + settlingPs(fault));
  }

  private long settlingPs(Fault fault) {
    return Math.max(
        1, fault.type().cutsLinks() ? recovery.convergedAfterPs() : recovery.detection().ps());
  }
}
