package weft.event;

/** An event at a device, packed into a long: a kind, one of the device's ports, and a value. */
public final class Event {
  /** A chunk's head arrives at the port. The value is its place in the {@link ChunkPool}. */
  public static final int CHUNK = 0;

  /** The acknowledgement of the chunk in the value is back at its sender. */
  public static final int ACK = 1;

  /** The port's peer returns as many bytes of credit as the value says. */
  public static final int CREDIT = 2;

  /** The port's peer asks it to stop sending. */
  public static final int PAUSE = 3;

  /** The port's peer lets it send again. */
  public static final int RESUME = 4;

  /** The port has finished putting a chunk on the wire. */
  public static final int PORT_FREE = 5;

  /** A GPU's program begins. */
  public static final int START = 6;

  /** A GPU's program is woken with the value. */
  public static final int WAKE = 7;

  private static final int VALUE_BITS = 42;
  private static final int PORT_BITS = 16;
  private static final long VALUE_MASK = (1L << VALUE_BITS) - 1;

  private Event() {}

  public static long of(int kind, int port, long value) {
    assert (value & ~VALUE_MASK) == 0 : value;
    return ((long) kind << PORT_BITS | port) << VALUE_BITS | value;
  }

  public static int kind(long event) {
    return (int) (event >>> (VALUE_BITS + PORT_BITS));
  }

  public static int port(long event) {
    return (int) (event >>> VALUE_BITS) & ((1 << PORT_BITS) - 1);
  }

  public static long value(long event) {
    return event & VALUE_MASK;
  }

  /** Whether the value is a chunk, which must move with the event to another shard. */
  public static boolean carriesChunk(long event) {
    return kind(event) <= ACK;
  }

  public static int chunk(long event) {
    return (int) event;
  }

  public static long withChunk(long event, int chunk) {
    return (event & ~VALUE_MASK) | chunk;
  }
}
