package weft.fault;

import weft.units.Time;

/**
 * One fault. A flapping link is down for the first half of each period.
 *
 * @param atPs negative if the fabric had adapted to it before the run began
 * @param endPs never, if it is not repaired
 * @param periodPs 0 unless it flaps
 * @param onsetPs when it begins to act: a loss of cooling first has to heat its rack
 * @param level the share of the speed that is left, or the error rate per packet
 */
public record Fault(
    FaultType type,
    Target target,
    long atPs,
    long endPs,
    long periodPs,
    long onsetPs,
    double level) {
  /** The position that means no fault. */
  public static final int NONE = -1;

  /** A fault that acts at once. */
  public Fault(FaultType type, Target target, long atPs, long endPs, long periodPs, double level) {
    this(type, target, atPs, endPs, periodPs, atPs, level);
  }

  Fault actingFrom(long ps) {
    return new Fault(type, target, atPs, endPs, periodPs, ps, level);
  }

  /** A fault that began so long ago that all routes have adapted to it. */
  public static Fault fromTheStart(FaultType type, Target links, double level) {
    return new Fault(type, links, Long.MIN_VALUE / 2, Time.NEVER_PS, 0, level);
  }

  /** This fault, as if it had always been there and would never end. */
  public Fault settled() {
    return fromTheStart(type, target, level);
  }

  public boolean activeAt(long ps) {
    return ps >= onsetPs && ps < endPs && (periodPs == 0 || (ps - atPs) % periodPs < periodPs / 2);
  }

  /** The first time after {@code ps} at which it begins or ceases; never, if it does not. */
  public long nextChangePs(long ps) {
    if (ps < onsetPs) {
      return onsetPs < endPs ? onsetPs : Time.NEVER_PS;
    }
    if (ps >= endPs) {
      return Time.NEVER_PS;
    }
    if (periodPs == 0) {
      return endPs;
    }
    long periodStartPs = ps - (ps - atPs) % periodPs;
    return Math.min(endPs, periodStartPs + (activeAt(ps) ? periodPs / 2 : periodPs));
  }
}
