package weft.transport;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The entries of one traffic class that wait to send, served round-robin. */
class RoundRobinQueue {
  /** The queue of the next lower class. */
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

  /** Adds an entry, if it has something to send and is not queued already. */
  final void join(QueueEntry entry) {
    if (!entry.waiting && entry.wantsTurn()) {
      entry.waiting = true;
      append(entry);
    }
  }

  /** Empties this queue and those of all lower classes. */
  final void clear() {
    for (RoundRobinQueue queue = this; queue != null; queue = queue.lower) {
      queue.first = null;
      queue.justServed = null;
    }
  }

  /** The entry whose turn is next. */
  final @Nullable QueueEntry peek() {
    return first == null ? justServed : first;
  }

  QueueEntry take() {
    // The entry served last rejoins only now, behind the entries that came during its turn.
    if (justServed != null) {
      append(justServed);
      justServed = null;
    }
    QueueEntry entry = Objects.requireNonNull(first);
    first = entry.behind;
    entry.behind = null;
    return entry;
  }

  /** Ends the turn of the entry that was taken last. */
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
