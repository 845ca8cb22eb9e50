package weft.transport;

import org.jspecify.annotations.Nullable;

/** Something that takes turns on a sender's link. */
abstract class QueueEntry {
  /** True while it is in a queue, or parked by its congestion control. */
  boolean waiting;

  @Nullable QueueEntry behind;

  /** Whether it has anything to send. */
  abstract boolean wantsTurn();
}
