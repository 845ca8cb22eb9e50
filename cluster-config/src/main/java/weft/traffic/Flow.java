package weft.traffic;

/**
 * One transfer between two GPUs. Triggers are positions in {@link Traffic#triggers()}.
 *
 * @param id unique in its traffic, from 0
 * @param priority its traffic class, 0 being the highest; the lowest, if the fabric has fewer
 * @param startPs when it starts, unless it has a {@code startTrigger}
 * @param sendDoneTrigger activated when the last acknowledgement is back at the sender
 * @param receiveDoneTrigger activated when the last byte has arrived
 */
public record Flow(
    long id,
    int src,
    int dst,
    long bytes,
    int priority,
    long startPs,
    int startTrigger,
    int sendDoneTrigger,
    int receiveDoneTrigger) {
  public static final int NO_TRIGGER = -1;

  /** A flow that starts at time zero and triggers nothing. */
  public Flow(long id, int src, int dst, long bytes) {
    this(id, src, dst, bytes, 0, 0, NO_TRIGGER, NO_TRIGGER, NO_TRIGGER);
  }
}
