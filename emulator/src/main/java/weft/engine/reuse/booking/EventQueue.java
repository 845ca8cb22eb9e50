package weft.engine.reuse.booking;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.units.Time;

/**
 * The clock of the operations, and what is due on it. Actions at one time keep the order in which
 * they were added.
 */
final class EventQueue {
  private final Queue<Item> items =
      new PriorityQueue<>(Comparator.comparingLong(Item::atPs).thenComparingLong(Item::number));
  private long nowPs;
  private long added;
  private @Nullable Runnable last;

  private record Item(long atPs, long number, Runnable action) {}

  long nowPs() {
    return nowPs;
  }

  void at(long atPs, Runnable action) {
    items.add(new Item(Math.max(nowPs, atPs), added++, action));
  }

  /** Has an action run when nothing else is due now. There is room for one. */
  void last(Runnable action) {
    last = action;
  }

  /** When the next action is due; never, if there is none. */
  long nextPs() {
    return last != null ? nowPs : items.isEmpty() ? Time.NEVER_PS : items.element().atPs;
  }

  /** Runs the next action. Returns false if there is none. */
  boolean step() {
    Runnable closing = last;
    if (closing != null && (items.isEmpty() || items.element().atPs > nowPs)) {
      last = null;
      closing.run();
      return true;
    }
    Item next = items.poll();
    if (next == null) {
      return false;
    }
    nowPs = next.atPs;
    next.action.run();
    return true;
  }
}
