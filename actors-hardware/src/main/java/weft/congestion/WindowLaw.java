package weft.congestion;

/**
 * A congestion control from outside Weft: it sets a window from each echo, and Weft does the rest.
 */
public interface WindowLaw {
  /**
   * Whether an echo tells of the longest queue on the way, in bytes, or else of the picoseconds
   * spent in queues.
   */
  boolean readsQueues();

  /** The law of one new queue pair, given the bytes in flight at line rate. */
  Rule newRule(double pipeBytes, long baseRttPs, int mtuBytes);

  /** Gives the next window. */
  interface Rule {
    double onFeedback(long nowPs, double windowBytes, int wireBytes, double signal);

    double onLoss(long nowPs, double windowBytes, int wireBytes);
  }
}
