package weft.transport;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The waiters of one traffic class, served in turn. */
class Line {
  /** That of the next lower class. */
  final @Nullable Line lower;

  private @Nullable Waiter first;
  private @Nullable Waiter last;
  private @Nullable Waiter justServed;

  Line(int classes) {
    lower = classes > 1 ? new Line(classes - 1) : null;
  }

  boolean isEmpty() {
    return first == null && justServed == null;
  }

  /** Adds a waiter that has something to send and is not waiting already. */
  final void join(Waiter waiter) {
    if (!waiter.waiting && waiter.wantsTurn()) {
      waiter.waiting = true;
      append(waiter);
    }
  }

  /** Forgets the waiters of this class and of all below. */
  final void clear() {
    for (Line line = this; line != null; line = line.lower) {
      line.first = null;
      line.justServed = null;
    }
  }

  Waiter take() {
    // The last one served rejoins only now, behind those that came during its turn.
    if (justServed != null) {
      append(justServed);
      justServed = null;
    }
    Waiter waiter = Objects.requireNonNull(first);
    first = waiter.behind;
    waiter.behind = null;
    return waiter;
  }

  /** Ends the turn of the waiter that was taken last. */
  void served(Waiter waiter) {
    waiter.waiting = waiter.wantsTurn();
    justServed = waiter.waiting ? waiter : null;
  }

  private void append(Waiter waiter) {
    if (first == null) {
      first = waiter;
    } else {
      Objects.requireNonNull(last).behind = waiter;
    }
    last = waiter;
  }
}
