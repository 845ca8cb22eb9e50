package weft.congestion;

/**
 * A congestion control from an extension. It computes a window from each ACK; Weft does the pacing.
 */
public interface WindowLaw {
  /**
   * True if the signal is the longest queue on the path, in bytes; false if it is the queueing
   * delay, in picoseconds.
   */
  boolean readsQueues();

  /** The rule of one new queue pair. {@code pipeBytes} is the bandwidth-delay product. */
  Rule newRule(double pipeBytes, long baseRttPs, int mtuBytes);

  /** Gives the next window. */
  interface Rule {
    double onFeedback(long nowPs, double windowBytes, int wireBytes, double signal);

    double onLoss(long nowPs, double windowBytes, int wireBytes);
  }
}
