package weft.analysis.diagnosis;

import weft.units.Time;

/** Time that one cause has cost, as its own evidence suggests. */
record LostTime(Cause cause, String target, double ps, String detail) {
  static final String NOBODY = "";

  LostTime of(double otherPs) {
    return new LostTime(cause, target, otherPs, detail);
  }

  static String time(double ps) {
    return new Time((long) ps).toString();
  }
}
