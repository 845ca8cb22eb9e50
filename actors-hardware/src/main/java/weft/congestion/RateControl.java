package weft.congestion;

/** The congestion control of one queue pair. */
public interface RateControl {
  /** When to ask again whether a chunk may go: now if it may, never if it must wait for an echo. */
  long nextSendPs(long nowPs);

  /** Returns the signal that the chunk sets out with. */
  int onSend(long nowPs, int wireBytes);

  /** The receiver has reported on a chunk, with its signal and the idle latency of its path. */
  void onFeedback(long nowPs, int wireBytes, int signal, long pathPs);

  /** A chunk whose echo was awaited will have none. */
  default void onLoss(long nowPs, int wireBytes) {}

  /** Whether every chunk is to be echoed, or only those that a switch has marked. */
  boolean wantsFeedbackOnEveryChunk();
}
