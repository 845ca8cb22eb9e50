package weft.collective;

/** The tag of a collective's message: the repetition, lane and step that it is meant for. */
final class Tags {
  private static final int STEP_BITS = 22;
  private static final int LANE_BITS = 9;

  private Tags() {}

  /** A relay may send to another lane than its own, and must know its own sends again. */
  static long of(long repetition, int lane, int step, boolean fromLaneBefore) {
    return ((repetition << LANE_BITS | lane) << STEP_BITS | step) << 1 | (fromLaneBefore ? 1 : 0);
  }

  /** The tag as its receiver files it. */
  static long atReceiver(long tag) {
    return tag & ~1L;
  }

  static int receivingLane(long tag) {
    return (int) (tag >>> (STEP_BITS + 1)) & ((1 << LANE_BITS) - 1);
  }

  static int sendingLane(long tag) {
    return receivingLane(tag) - (int) (tag & 1);
  }
}
