package weft.engine.reuse.booking;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * The clock of the operations, and what is due on it. Actions at one time keep the order in which
 * they were added.
 */
final class Agenda {
  private final Queue<Item> items =
      new PriorityQueue<>(Comparator.comparingLong(Item::atPs).thenComparingLong(Item::number));
  private long nowPs;
  private long added;

  private record Item(long atPs, long number, Runnable action) {}

  long nowPs() {
    return nowPs;
  }

  void at(long atPs, Runnable action) {
    items.add(new Item(Math.max(nowPs, atPs), added++, action));
  }

  /** Runs the next action. Returns false if there is none. */
  boolean step() {
    Item next = items.poll();
    if (next == null) {
      return false;
    }
    nowPs = next.atPs;
    next.action.run();
    return true;
  }
}
