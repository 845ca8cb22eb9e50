package weft.program;

/** A message that leaves as its bytes come in. */
public interface Relay {
  /** Lets the first {@code bytes} go. The last of them is on this GPU at {@code tailPs}. */
  void release(long bytes, long tailPs);
}
