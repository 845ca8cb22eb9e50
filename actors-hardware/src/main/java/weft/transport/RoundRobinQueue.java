package weft.transport;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The waiters of one traffic class, served in turn. */
class RoundRobinQueue {
  /** That of the next lower class. */
  final @Nullable RoundRobinQueue lower;

  private @Nullable QueueEntry first;
  private @Nullable QueueEntry last;
  private @Nullable QueueEntry justServed;

  RoundRobinQueue(int classes) {
    lower = classes > 1 ? new RoundRobinQueue(classes - 1) : null;
  }

  boolean isEmpty() {
    return first == null && justServed == null;
  }

  /** Adds a waiter that has something to send and is not waiting already. */
  final void join(QueueEntry entry) {
    if (!entry.waiting && entry.wantsTurn()) {
      entry.waiting = true;
      append(entry);
    }
  }

  /** Forgets the waiters of this class and of all below. */
  final void clear() {
    for (RoundRobinQueue queue = this; queue != null; queue = queue.lower) {
      queue.first = null;
      queue.justServed = null;
    }
  }

  QueueEntry take() {
    // The last one served rejoins only now, behind those that came during its turn.
    if (justServed != null) {
      append(justServed);
      justServed = null;
    }
    QueueEntry entry = Objects.requireNonNull(first);
    first = entry.behind;
    entry.behind = null;
    return entry;
  }

  /** Ends the turn of the waiter that was taken last. */
  void served(QueueEntry entry) {
    entry.waiting = entry.wantsTurn();
    justServed = entry.waiting ? entry : null;
  }

  private void append(QueueEntry entry) {
    if (first == null) {
      first = entry;
    } else {
      Objects.requireNonNull(last).behind = entry;
    }
    last = entry;
  }
}
