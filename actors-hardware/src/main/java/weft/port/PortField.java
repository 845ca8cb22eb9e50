package weft.port;

/**
 * What a hop needs of a port and its lane, and where each figure lies in a row of 64 bytes. Every
 * lane has a row. The figures of the port as a whole count only in that of its highest lane.
 */
record PortField(int word, int shift, long mask) {

  static final int WORDS = 8;

  static final PortField BUSY_UNTIL_PS = of(0, 0, 64);
  static final PortField SENT_WIRE_BYTES = of(1, 0, 64);

  /** What the lane may still send. A chunk can overdraw it. */
  static final PortField CREDIT_BYTES = of(2, 0, 64);

  static final PortField QUEUED_BYTES = of(3, 0, 42);
  static final PortField DEVICE = of(3, 42, 22);

  /** The bytes that came in by the lane, and wait at some output. */
  static final PortField HELD_BYTES = of(4, 0, 40);

  /** The number of its {@link PortModel}. */
  static final PortField MODEL = of(4, 40, 24);

  /** The credit that the peer has not yet been given back. */
  static final PortField OWED_CREDIT_BYTES = of(5, 0, 38);

  /** The port's number at its device. */
  static final PortField INDEX = of(5, 38, 13);

  static final PortField PEER_PORT = of(5, 51, 13);

  /** The oldest chunk that waits, plus one. */
  static final PortField QUEUE_HEAD = of(6, 0, 32);

  static final PortField QUEUE_TAIL = of(6, 32, 32);

  static final PortField PEER = of(7, 0, 22);

  /** The number of its {@link PortDetails}; 0 while it has none. */
  static final PortField DETAILS = of(7, 22, 27);

  /** The lane's number at its port. */
  static final PortField LANE = of(7, 49, 3);

  /** How many lanes the port has; 0 if it is not plugged in. */
  static final PortField LANES = of(7, 52, 4);

  static final PortField PAUSED = of(7, 56, 1);
  static final PortField PAUSING_PEER = of(7, 57, 1);
  static final PortField DISCARDING = of(7, 58, 1);
  static final PortField WAKE_SCHEDULED = of(7, 59, 1);

  /** Whether a fault affects the link, and whether that has cut it. */
  static final PortField IMPAIRED = of(7, 60, 1);

  static final PortField DOWN = of(7, 61, 1);

  /** Whether its partner in flow control is at the far end of an optical circuit. */
  static final PortField IN_CIRCUIT = of(7, 62, 1);

  private static PortField of(int word, int shift, int bits) {
    return new PortField(word, shift, -1L >>> (Long.SIZE - bits));
  }
}
