package weft.workload.schedule;

/** The tag of a collective's message: the repetition, channel and step that it is meant for. */
final class MessageTags {
  static final int CHANNEL_BITS = 9;
  private static final int STEP_BITS = 22;
  private static final int CHANNEL_MASK = (1 << CHANNEL_BITS) - 1;

  private MessageTags() {}

  /** A relay may send to another channel than its own, and must recognise its own sends. */
  static long of(long repetition, int channel, int step, int sendingChannel) {
    return ((repetition << CHANNEL_BITS | channel) << STEP_BITS | step) << CHANNEL_BITS
        | sendingChannel;
  }

  /** The tag without the sender's part, as the receiver looks it up. */
  static long atReceiver(long tag) {
    return tag & ~CHANNEL_MASK;
  }

  static int receivingChannel(long tag) {
    return (int) (tag >>> (STEP_BITS + CHANNEL_BITS)) & CHANNEL_MASK;
  }

  static int sendingChannel(long tag) {
    return (int) tag & CHANNEL_MASK;
  }
}
