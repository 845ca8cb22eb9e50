package weft.congestion;

/** The congestion control of one queue pair. */
public interface RateControl {
  /**
   * The earliest time to send: now, a later time if paced, or never if the window is full until an
   * ACK.
   */
  long nextSendPs(long nowPs);

  /** Counts a chunk as sent. Returns the first value of its signal field. */
  int onSend(long nowPs, int wireBytes);

  /** Handles an ACK, which has the chunk's signal and the idle latency of its path. */
  void onFeedback(long nowPs, int wireBytes, int signal, long pathPs);

  /** A chunk was lost, so its ACK will not come. */
  default void onLoss(long nowPs, int wireBytes) {}

  /** True if every chunk needs an ACK; false if only chunks with an ECN mark do. */
  boolean wantsFeedbackOnEveryChunk();
}
