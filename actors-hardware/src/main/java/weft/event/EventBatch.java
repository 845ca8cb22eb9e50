package weft.event;

/** A device's events of one window, in order. This is the only message that a device actor gets. */
public interface EventBatch {
  /** Moves the clock to the next event; false when the window has no more. */
  boolean advance();

  long event();

  /** Reports a failure of the device to the shard, which ends the run. */
  void fail(Throwable cause);
}
