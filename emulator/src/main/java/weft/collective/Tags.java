package weft.collective;

/** The tag of a collective's message: the repetition, lane and step that it is meant for. */
final class Tags {
  static final int LANE_BITS = 9;
  private static final int STEP_BITS = 22;
  private static final int LANE_MASK = (1 << LANE_BITS) - 1;

  private Tags() {}

  /** A relay may send to another lane than its own, and must know its own sends again. */
  static long of(long repetition, int lane, int step, int sendingLane) {
    return ((repetition << LANE_BITS | lane) << STEP_BITS | step) << LANE_BITS | sendingLane;
  }

  /** The tag as its receiver files it. */
  static long atReceiver(long tag) {
    return tag & ~LANE_MASK;
  }

  static int receivingLane(long tag) {
    return (int) (tag >>> (STEP_BITS + LANE_BITS)) & LANE_MASK;
  }

  static int sendingLane(long tag) {
    return (int) tag & LANE_MASK;
  }
}
