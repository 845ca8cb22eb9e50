package weft.event;

/** An event at a device, packed into a long: a kind, one of the device's ports, and a value. */
public final class Event {
  /** A chunk's head arrives at the port. The value is its place in the {@link ChunkPool}. */
  public static final int CHUNK = 0;

  /** The chunk in the value is back at its sender, as an {@link Answer}. */
  public static final int ACK = 1;

  /** The chunk in the value, which was meant for this GPU, will never arrive. */
  public static final int LOST = 2;

  /** The sender must replay the bytes of the chunk in the value, which a scale-up link lost. */
  public static final int RESEND = 3;

  /** The port's peer returns credit to a lane. */
  public static final int CREDIT = 4;

  /** The port's peer asks a lane to stop sending. */
  public static final int PAUSE = 5;

  /** The port's peer lets a lane send again. */
  public static final int RESUME = 6;

  /** The port has finished putting a chunk on the wire. */
  public static final int PORT_FREE = 7;

  /** A lane may have been paused for too long. */
  public static final int PFC_WATCHDOG = 8;

  /** The port's link fails or is repaired, or its device finds that out. */
  public static final int HEALTH = 9;

  /** A GPU begins the attempt at its job whose number is the value. */
  public static final int START = 10;

  /** A GPU's program is woken with the value. */
  public static final int WAKE = 11;

  /** The queue pair whose key the event has may send again. */
  public static final int PACE = 12;

  /** The retransmission timer runs out, of the sender that has the queue pair with this key. */
  public static final int TIMEOUT = 13;

  /** A chip or an OCS changes to the slice of the job's next attempt. */
  public static final int REWIRE = 14;

  /** The replay timer in the value runs out. */
  public static final int REPLAY = 15;

  /** A GPU drops its program. */
  public static final int STOP = 16;

  /** The value of a {@link #STOP} that no fault has caused. */
  public static final int PLANNED = 1;

  /** The port of a chunk that came over PCIe, which has none. */
  public static final int PCIE_PORT = 0xffff;

  /** A bit for each kind that a link brings. */
  private static final int AT_PORTS =
      1 << CHUNK | 1 << CREDIT | 1 << PAUSE | 1 << RESUME | 1 << PORT_FREE;

  private static final int VALUE_BITS = 42;
  private static final int PORT_BITS = 16;
  private static final int LANE_BITS = 3;
  private static final long VALUE_MASK = (1L << VALUE_BITS) - 1;

  private Event() {}

  public static long of(int kind, int port, long value) {
    assert (value & ~VALUE_MASK) == 0 : value;
    return ((long) kind << PORT_BITS | port) << VALUE_BITS | value;
  }

  /** An event for one lane of a port, with a number of bytes. */
  public static long ofLane(int kind, int port, int lane, long bytes) {
    return of(kind, port, bytes << LANE_BITS | lane);
  }

  /** An event without a port, whose key takes the port's bits too. */
  public static long ofKey(int kind, long key) {
    return of(kind, 0, 0) | key;
  }

  public static long key(long event) {
    return event & ((1L << (VALUE_BITS + PORT_BITS)) - 1);
  }

  /** Whether a program or its transport set this timer. */
  public static boolean isEndpointTimer(long event) {
    int kind = kind(event);
    return kind == WAKE || kind == PACE || kind == TIMEOUT || kind == REPLAY;
  }

  /** Whether it concerns one of its device's ports. */
  public static boolean hasPort(long event) {
    return (AT_PORTS >> kind(event) & 1) != 0 && port(event) != PCIE_PORT;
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

  public static int lane(long event) {
    return (int) event & ((1 << LANE_BITS) - 1);
  }

  public static long laneBytes(long event) {
    return value(event) >>> LANE_BITS;
  }

  /** Whether the value is a chunk, which must move with the event to another shard. */
  public static boolean carriesChunk(long event) {
    return kind(event) <= RESEND;
  }

  public static int chunk(long event) {
    return (int) event;
  }

  public static long withChunk(long event, int chunk) {
    return (event & ~VALUE_MASK) | chunk;
  }
}
