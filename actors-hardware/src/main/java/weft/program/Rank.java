package weft.program;

/**
 * A GPU, or a switch that reduces, as its program sees it. Messages use NVLink within a node and
 * the NIC otherwise. Concurrent messages share a link round-robin.
 */
public interface Rank {
  /** A day. Slowdowns multiply, and the clock must not overflow. */
  double LONGEST_COMPUTE_PS = 86_400e12;

  int id();

  long nowPs();

  /** Whether NVLink leads to a peer. */
  boolean isNear(int peer);

  /** The payload of a chunk on the scale-out fabric. */
  int chunkBytes();

  /**
   * Sends a message in a traffic class, 0 being the highest. {@link RankProgram#onAcknowledged}
   * follows when all of it has arrived.
   */
  void sendAcknowledged(int peer, int queuePair, int trafficClass, long tag, long bytes);

  /**
   * Opens a message, of which nothing leaves until it is released. The queue pair's number enters
   * the ECMP hash. The peer may be a switch that the rank is wired to.
   */
  OutgoingMessage open(int peer, int queuePair, long tag, long bytes, Encoding encoding);

  /** Starts work that takes {@code workPs} at full speed. Returns how long it takes on this GPU. */
  long compute(long workPs);

  /** Wakes this program at a time that is not in the past. A token has at most 42 bits. */
  void wakeAt(long atPs, long token);

  /** Wakes another GPU's program one link latency from now, without using the network. */
  void signal(int peer, long token);

  /** How long a {@link #signal} takes. */
  default long signalDelayPs() {
    return 0;
  }

  /** Only a GPU has one. */
  default GpuHost host() {
    throw new UnsupportedOperationException("only a GPU has a host");
  }
}
