package weft.diagnosis;

import weft.units.Time;

/** Time that one cause has cost, as its own evidence suggests. */
record Loss(Cause cause, String target, double ps, String detail) {
  static final String NOBODY = "";

  Loss of(double otherPs) {
    return new Loss(cause, target, otherPs, detail);
  }

  static String time(double ps) {
    return new Time((long) ps).toString();
  }
}
