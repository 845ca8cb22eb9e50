package weft.event;

/** The emulated clock of one shard, as the device that is running sees it. */
public interface EventScheduler {
  long nowPs();

  /**
   * Sends an event to a device, or to the sender itself. Another device cannot be reached sooner
   * than the shortest link allows.
   */
  void schedule(long atPs, int device, long event);
}
