package weft.program;

import weft.event.ReadAhead;

/**
 * What one GPU does: a lazy state machine that reacts to its {@link Rank}. A tag is the program's
 * own name for a message, and travels with it.
 */
public interface RankProgram {
  void onStart(Rank rank);

  /**
   * The first byte of a chunk has arrived, and its last byte will at {@code tailPs}. A program may
   * pass the data on at once.
   */
  void onData(Rank rank, int src, long tag, long bytes, long tailPs);

  /** The last chunk of a message has started to leave, and will have left at {@code tailPs}. */
  default void onSent(Rank rank, long tag, long tailPs) {}

  /** The receiver has confirmed all of a message sent with {@link Rank#sendAcknowledged}. */
  default void onAcknowledged(Rank rank, long tag) {}

  void onWake(Rank rank, long token);

  /**
   * Whether nothing is left to do. A run that falls quiet before every program is done is stuck.
   */
  boolean done();

  /**
   * Whether it goes on when its GPU dies. It then has to notice that itself, from its {@link
   * GpuHost}.
   */
  default boolean outlivesGpu() {
    return false;
  }

  /** Prepares for {@link #onData}: see {@link ReadAhead}. The tag may be of an earlier attempt. */
  default void readAheadOfData(int depth, long tag) {}

  /** Prepares for {@link #onWake} in the same way. */
  default void readAheadOfWake(int depth, long token) {}
}
