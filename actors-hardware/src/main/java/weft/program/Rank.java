package weft.program;

/**
 * A GPU, as its program sees it. Messages go over NVLink within a node and through the NIC
 * otherwise. Those that are under way together share the link in turns.
 */
public interface Rank {
  int id();

  long nowPs();

  /** Sends a message. The queue pair's number enters the ECMP hash. */
  void send(int peer, int queuePair, long tag, long bytes);

  /**
   * Sends a message in a traffic class, 0 being the highest, and hears when all of it has arrived.
   */
  void sendAcknowledged(int peer, int queuePair, int trafficClass, long tag, long bytes);

  /** Opens a message whose bytes are still on their way to this GPU. */
  Relay relay(int peer, int queuePair, long tag, long bytes);

  /** Wakes this program at a time that is not in the past. A token has at most 42 bits. */
  void wakeAt(long atPs, long token);

  /** Wakes another GPU's program one link latency from now, without using the network. */
  void signal(int peer, long token);
}
