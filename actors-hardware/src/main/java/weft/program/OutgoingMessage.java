package weft.program;

/** A message that leaves as its bytes come in. */
public interface OutgoingMessage {
  /**
   * Lets the first of so many equal pieces go. Their last byte is on this GPU at {@code tailPs}.
   */
  void release(int pieces, int ofPieces, long tailPs);

  /** Lets all of it go. */
  default void release(long tailPs) {
    release(1, 1, tailPs);
  }
}
