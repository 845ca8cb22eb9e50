package weft.event;

import java.util.List;

/**
 * The fields of a chunk, and where each lies in its row. Those that every switch reads are in the
 * first words, the header, which is stored apart so that more chunks fit in the cache.
 */
public record ChunkField(int word, int shift, long mask) {
  /** The chunk behind this one in a queue, plus one. */
  static final ChunkField NEXT = of(0, 0, 32);

  /** The port by which a queued chunk came in. */
  public static final ChunkField INGRESS = of(3, 48, 13);

  public static final ChunkField INGRESS_LANE = of(3, 61, 3);

  /** The GPU that switches route to: the destination, or a neighbour that passes the chunk on. */
  public static final ChunkField VIA = of(1, 0, 21);

  /** Its traffic class; in a routed scale-up domain, its lane. */
  public static final ChunkField CLASS = of(1, 21, 3);

  /** What switches hash. It stands for the addresses and ports of the queue pair. */
  public static final ChunkField FLOW_LABEL = of(1, 32, 32);

  /** How often the chunk has left its normal route to get round a dead link. */
  public static final ChunkField BOUNCES = of(1, 24, 2);

  /**
   * What the chunk has become on its way back to its sender, as in {@link Answer}; 0 on its way
   * out.
   */
  public static final ChunkField ANSWER = of(1, 26, 2);

  /** Whether it overtakes all data, as a trimmed header does. */
  public static final ChunkField AHEAD = of(1, 28, 1);

  public static final ChunkField RETRANSMITTED = of(1, 29, 1);

  /** What its sender wants back, as in {@link Answer}. */
  public static final ChunkField ACK = of(1, 30, 2);

  public static final ChunkField BYTES = of(4, 0, 32);

  /** How many of its packets have an ECN mark. The count stops at its largest value. */
  public static final ChunkField MARKS = of(4, 32, 13);

  /** Whether a switch has cut off its payload. */
  public static final ChunkField TRIMMED = of(4, 45, 1);

  /** Whether that was at the link to its receiver, which no other path avoids. */
  public static final ChunkField TRIMMED_AT_LAST_HOP = of(4, 46, 1);

  /** Whether its sender cannot go on without its ACK, so that the receiver may not hold it back. */
  public static final ChunkField URGENT = of(4, 47, 1);

  /** The payload with its packets' headers. */
  public static final ChunkField WIRE_BYTES = of(0, 32, 32);

  /** When its last byte reaches the device that its head is at. */
  public static final ChunkField TAIL_PS = of(2, 0, 63);

  /**
   * Whether it is the last that its message has to send. Only such a chunk notes where it is held.
   */
  public static final ChunkField LAST = of(2, 63, 1);

  /** The latency of the links so far, without any queueing. */
  public static final ChunkField PATH_PS = of(3, 0, 48);

  /** Changes whenever its queue pair goes back to resend all that is unacknowledged. It wraps. */
  public static final ChunkField PASS = of(4, 48, 16);

  public static final ChunkField SRC = of(5, 0, 21);
  public static final ChunkField DST = of(5, 21, 21);

  /** The attempt at the job that it belongs to. */
  public static final ChunkField ATTEMPT = of(5, 42, 22);

  /** The program's name for its message. */
  public static final ChunkField TAG = of(6, 0, 64);

  public static final ChunkField OFFSET = of(7, 0, 42);

  /** The position of the fault that lost it, plus one. */
  public static final ChunkField FAULT = of(7, 42, 22);

  /**
   * When its tail left its sender. That orders the chunks of a queue pair, as sequence numbers do.
   */
  public static final ChunkField SENT_PS = of(8, 0, 63);

  /** The sender's number for the message. */
  public static final ChunkField MESSAGE = of(9, 0, 32);

  /** For congestion control: the highest load or the longest queue that it met. */
  public static final ChunkField SIGNAL = of(9, 32, 31);

  /** The longest that one port has held its tail back. */
  public static final ChunkField HELD_NS = of(10, 0, 30);

  public static final ChunkField HELD_AT_DEVICE = of(10, 30, 21);
  public static final ChunkField HELD_AT_PORT = of(10, 51, 13);

  static final List<ChunkField> OF_THE_QUEUE = List.of(NEXT, INGRESS, INGRESS_LANE);

  static final int HEADER_WORDS = 4;
  static final int BODY_WORDS = 7;

  private static ChunkField of(int word, int shift, int bits) {
    return new ChunkField(word, shift, -1L >>> (64 - bits));
  }
}
