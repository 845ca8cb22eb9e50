package weft.workload.schedule;

/**
 * Why a collective's program is woken, packed into a token: a reason, a channel and a number of
 * pieces.
 */
final class WakeTokens {
  static final int LAUNCH = 0;
  static final int FINISH = 1;
  static final int STEP_END = 2;

  /** A number of pieces from NVLink peers, or from the GPU's own memory, can be used. */
  static final int NEAR = 3;

  /** A number of pieces from peers over the fabric can be used. */
  static final int FAR = 4;

  /** Few enough that pieces times bytes fit a long. */
  static final int MOST_PIECES = 1 << 22;

  private static final int REASON_BITS = 3;

  private WakeTokens() {}

  static long of(int reason, int channel, int pieces) {
    return ((long) pieces << MessageTags.CHANNEL_BITS | channel) << REASON_BITS | reason;
  }

  static int reason(long token) {
    return (int) token & ((1 << REASON_BITS) - 1);
  }

  static int channel(long token) {
    return (int) (token >>> REASON_BITS) & ((1 << MessageTags.CHANNEL_BITS) - 1);
  }

  static int pieces(long token) {
    return (int) (token >>> (REASON_BITS + MessageTags.CHANNEL_BITS));
  }
}
