package weft.event;

/** A device's events of one window, in order. This is the only message that a device actor gets. */
public interface EventBatch {
  /** Moves the clock to the next event; false when the window has no more. */
  boolean advance();

  long event();

  /** Hands the shard what went wrong, so that the run ends with it. */
  void fail(Throwable cause);
}
