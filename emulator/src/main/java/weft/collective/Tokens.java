package weft.collective;

/** What a collective's program asks to be woken for: a reason, a lane and a number of pieces. */
final class Tokens {
  static final int LAUNCH = 0;
  static final int FINISH = 1;
  static final int STEP_END = 2;

  /** So many pieces from NVLink peers, or from the GPU's own memory, can be used. */
  static final int NEAR = 3;

  /** The same from peers over the fabric. */
  static final int FAR = 4;

  /** Few enough that pieces times bytes fit a long. */
  static final int MOST_PIECES = 1 << 22;

  private static final int REASON_BITS = 3;

  private Tokens() {}

  static long of(int reason, int lane, int pieces) {
    return ((long) pieces << Tags.LANE_BITS | lane) << REASON_BITS | reason;
  }

  static int reason(long token) {
    return (int) token & ((1 << REASON_BITS) - 1);
  }

  static int lane(long token) {
    return (int) (token >>> REASON_BITS) & ((1 << Tags.LANE_BITS) - 1);
  }

  static int pieces(long token) {
    return (int) (token >>> (REASON_BITS + Tags.LANE_BITS));
  }
}
