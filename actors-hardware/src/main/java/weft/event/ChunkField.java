package weft.event;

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
  public static final ChunkField BOUNCES = of(1, 24, 4);

  /** Whether the sender's congestion control needs an ACK for this chunk. */
  public static final ChunkField WANTS_FEEDBACK = of(1, 28, 1);

  public static final ChunkField RETRANSMITTED = of(1, 29, 1);

  /** 1 if its bytes are to be acknowledged, 2 if its whole message is. */
  public static final ChunkField ACK = of(1, 30, 2);

  public static final ChunkField BYTES = of(4, 0, 32);

  /** The payload with its packets' headers. */
  public static final ChunkField WIRE_BYTES = of(0, 32, 32);

  /** When its last byte reaches the device that its head is at. */
  public static final ChunkField TAIL_PS = of(2, 0, 63);

  /** The latency of the links so far, without any queueing. */
  public static final ChunkField PATH_PS = of(3, 0, 48);

  /** For go-back-N: how often the sender had rewound this message. The count wraps. */
  public static final ChunkField REWINDS = of(4, 48, 16);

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
   * The size of the message. In an ACK, the bytes confirmed; in a request to resend, the end
   * offset.
   */
  public static final ChunkField MESSAGE_BYTES = of(8, 0, 42);

  /** The sender's number for the message. */
  public static final ChunkField MESSAGE = of(9, 0, 32);

  /** For congestion control: packets marked, the highest load met, or the time it was sent. */
  public static final ChunkField SIGNAL = of(9, 32, 31);

  static final int HEADER_WORDS = 4;
  static final int BODY_WORDS = 6;

  private static ChunkField of(int word, int shift, int bits) {
    return new ChunkField(word, shift, -1L >>> (64 - bits));
  }
}
