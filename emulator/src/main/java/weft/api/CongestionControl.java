package weft.api;

/**
 * A congestion control, which {@code network.congestion-control} can name. It sets the window of
 * each queue pair from the ACK (the "echo") of every chunk. Weft keeps to that window, and paces it
 * over a round trip.
 *
 * <p>A result is the same on any number of threads only if the windows share no state, and use no
 * clock or random numbers of their own. It needs a public constructor without parameters.
 */
public interface CongestionControl {
  /** What an ACK reports about the path of its chunk. */
  enum Signal {
    /** The microseconds that the chunk waited in queues. */
    QUEUEING_DELAY,
    /** The most bytes that queued behind the chunk at any switch. */
    LONGEST_QUEUE
  }

  /**
   * The fabric.
   *
   * @param pipeBytes the window that fills its longest path, and with which a queue pair begins
   * @param roundTripUs of that path when it is idle
   * @param packetBytes the payload of a full packet
   */
  record Fabric(double pipeBytes, double roundTripUs, int packetBytes) {}

  /**
   * The state of one queue pair. A window stays between a hundredth of a packet and 1,024 times
   * {@code pipeBytes}.
   */
  interface Window {
    /**
     * Handles the ACK of a chunk.
     *
     * @param nowUs the emulated time
     * @param windowBytes the window so far
     * @param chunkBytes the chunk's size on the wire, which may be many packets
     * @param signal the one that was asked for
     * @return the new window, in bytes
     */
    double onEcho(double nowUs, double windowBytes, int chunkBytes, double signal);

    /**
     * Handles the loss of a chunk. Weft does the retransmission.
     *
     * @param nowUs the emulated time
     * @param windowBytes the window so far
     * @param chunkBytes the chunk's size on the wire
     * @return the new window, in bytes
     */
    double onLoss(double nowUs, double windowBytes, int chunkBytes);
  }

  /** {@return its name in scenarios: small letters, digits and hyphens, and none of Weft's own} */
  String name();

  /** {@return what the ACKs are to report} */
  Signal signal();

  /**
   * Starts a queue pair.
   *
   * @param fabric where it sends
   * @return its state
   */
  Window newWindow(Fabric fabric);
}
