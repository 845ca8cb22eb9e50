package weft.engine.core;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongHeapPriorityQueue;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weft.event.EventBatch;
import weft.event.RowArrays;
import weft.topology.Topology;

/**
 * The events of the window that is running, handed to one device at a time. A device gets them in
 * the order of (time, sender, sender's own order), which no partition can change.
 */
final class Window implements EventBatch {
  /** The longest window, so that a time within it fits its part of a key. */
  static final long LONGEST_PS = 1 << 20;

  /** The sender of the engine's own events. They come before those of any device. */
  static final int ENGINE = -1;

  private static final int SENDER_BITS = Integer.bitCount(Topology.MOST_DEVICES);
  private static final int ARRIVAL_BITS = 21;
  private static final int ARRIVAL_MASK = (1 << ARRIVAL_BITS) - 1;

  private static final int EVENTS_READ_AHEAD = 96;

  /**
   * For each device, the end of its events in the arrays. While a window is opened, first their
   * count.
   */
  private final int[] ends;

  private final IntArrayList busyDevices = new IntArrayList();
  private final LongArrayList entryList = new LongArrayList();
  private long lengthPs;
  private int running;
  private int count;
  private int readTo;
  private long[] keys = new long[64];
  private long[] events = new long[64];
  private int[] owners = new int[64];

  /** What the running device schedules for itself within this window. */
  private final LongHeapPriorityQueue ownKeys = new LongHeapPriorityQueue();

  private final LongArrayList ownEvents = new LongArrayList();

  private long startPs;
  private long nowPs;

  private int first;
  private int next;
  private int end;
  private long event;
  private boolean processed;
  private @Nullable Throwable failure;

  /**
   * Prepares the devices for some events, each of which is for the device with the index beside it.
   */
  interface Reader {
    void readAhead(int[] indexes, long[] events, int from, int to, long windowPs);
  }

  Window(int devices) {
    ends = new int[devices];
  }

  static long key(long offsetPs, int sender) {
    return (offsetPs << SENDER_BITS | (sender - ENGINE)) << ARRIVAL_BITS;
  }

  /** Where a window's calendar entries go before it is opened. */
  LongArrayList entries() {
    return entryList;
  }

  /** Groups the entries by device. */
  void open(long windowStartPs, long windowPs) {
    startPs = windowStartPs;
    lengthPs = windowPs;
    long[] entries = entryList.elements();
    int words = entryList.size();
    while (keys.length < words / EventCalendar.ENTRY_WORDS) {
      keys = RowArrays.grow(keys);
      events = RowArrays.grow(events);
      owners = new int[events.length];
    }
    for (int at = 0; at < words; at += EventCalendar.ENTRY_WORDS) {
      if (ends[(int) entries[at + 2]]++ == 0) {
        busyDevices.add((int) entries[at + 2]);
      }
    }
    count = 0;
    // In order, their rows are neighbours in memory.
    IntArrays.radixSort(busyDevices.elements(), 0, busyDevices.size());
    for (int at = 0; at < busyDevices.size(); at++) {
      int busy = busyDevices.getInt(at);
      int own = ends[busy];
      ends[busy] = count;
      count += own;
    }
    for (int at = 0; at < words; at += EventCalendar.ENTRY_WORDS) {
      int slot = ends[(int) entries[at + 2]]++;
      keys[slot] = entries[at];
      events[slot] = entries[at + 1];
      owners[slot] = (int) entries[at + 2];
    }
    busyDevices.clear();
    end = 0;
    readTo = 0;
  }

  /**
   * Makes this the batch of the next device that has events, and returns its index; -1 after the
   * last.
   */
  int nextDevice(Reader reader) {
    if (end == count) {
      return -1;
    }
    int device = owners[end];
    running = device;
    first = end;
    next = first;
    end = ends[device];
    if (readTo < end) {
      int from = readTo;
      readTo = ends[owners[Math.min(count, first + EVENTS_READ_AHEAD) - 1]];
      reader.readAhead(owners, events, from, readTo, lengthPs);
    }
    ends[device] = 0;
    requireRoom(end - first);
    for (int slot = first + 1; slot < end; slot++) {
      keys[slot] |= slot - first;
    }
    if (end - first > 1) {
      Arrays.sort(keys, first, end);
    }
    ownEvents.clear();
    processed = false;
    return device;
  }

  /** The index of the device whose batch is being played. */
  int running() {
    return running;
  }

  boolean contains(long atPs) {
    return atPs - startPs < lengthPs;
  }

  /** Adds an event of the running device, which has the number {@code id}, for itself. */
  void addOwn(long atPs, int id, long ownEvent) {
    int arrival = end - first + ownEvents.size();
    requireRoom(arrival);
    ownKeys.enqueue(key(atPs - startPs, id) | arrival);
    ownEvents.add(ownEvent);
  }

  @Override
  public boolean advance() {
    long key;
    if (!ownKeys.isEmpty() && (next == end || ownKeys.firstLong() < keys[next])) {
      key = ownKeys.dequeueLong();
      event = ownEvents.getLong(((int) key & ARRIVAL_MASK) - (end - first));
    } else if (next < end) {
      key = keys[next++];
      event = events[first + ((int) key & ARRIVAL_MASK)];
    } else {
      processed = true;
      return false;
    }
    nowPs = startPs + (key >>> (SENDER_BITS + ARRIVAL_BITS));
    return true;
  }

  @Override
  public long event() {
    return event;
  }

  @Override
  public void fail(Throwable cause) {
    failure = cause;
  }

  long nowPs() {
    return nowPs;
  }

  /** Throws unless the device's actor has played its whole batch. */
  void requireProcessed() {
    if (failure instanceof OutOfMemoryError outOfMemory) {
      throw outOfMemory;
    }
    if (!processed) {
      throw new IllegalStateException("a device did not finish its window", failure);
    }
  }

  private static void requireRoom(int events) {
    if (events > ARRIVAL_MASK) {
      throw new IllegalStateException(
          "one device has over " + ARRIVAL_MASK + " events in one window");
    }
  }
}
