package weft.program;

import weft.event.ReadAhead;

/** A message that can start to leave before all of its bytes are ready. */
public interface OutgoingMessage {
  /**
   * Lets the first {@code pieces} of {@code ofPieces} equal pieces be sent. Their last byte is
   * ready at {@code tailPs}.
   */
  void release(int pieces, int ofPieces, long tailPs);

  /** Lets the whole message be sent. */
  default void release(long tailPs) {
    release(1, 1, tailPs);
  }

  /** Tells the diagnosis that its pieces are released as those of another message arrive. */
  default void markRelayed() {}

  /** Prepares for a release: see {@link ReadAhead}. */
  default void readAhead(int depth) {}
}
