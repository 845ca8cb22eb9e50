package weft.program;

/**
 * What one GPU does: a lazy state machine that reacts to its {@link Rank}. A tag is the program's
 * own name for a message, and travels with it.
 */
public interface RankProgram {
  void onStart(Rank rank);

  /**
   * The head of a part of a message has arrived. Acting on it now is cutting through; its last byte
   * is there at {@code tailPs}.
   */
  void onData(Rank rank, int src, long tag, long bytes, long tailPs);

  /** The head of a message's last part has left. Its last byte is gone at {@code tailPs}. */
  default void onSent(Rank rank, long tag, long tailPs) {}

  /** The receiver has confirmed all of a message sent with {@link Rank#sendAcknowledged}. */
  default void onAcknowledged(Rank rank, long tag) {}

  void onWake(Rank rank, long token);

  /**
   * Whether nothing is left to do. A run that falls quiet before every program is done is stuck.
   */
  boolean done();
}
