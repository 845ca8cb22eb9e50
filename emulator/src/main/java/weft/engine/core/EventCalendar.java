package weft.engine.core;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.BitSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import weft.event.RowArrays;

/**
 * A shard's future events, by window; within a window they keep the order in which they were added.
 * Near windows are in a ring and far ones in a sorted map. Each window is a chain of pages in one
 * array.
 */
final class EventCalendar {
  static final long NONE = Long.MAX_VALUE;

  /** An entry is an order key, an event and the index of its device. */
  static final int ENTRY_WORDS = 3;

  /** A page begins with the position of the next, and its entries fill the rest. */
  private static final int PAGE_WORDS = 64;

  private static final int RING = 1 << 12;

  private final int[] firstPage = new int[RING];

  /** Where a window's next entry goes; 0 for an empty window. */
  private final int[] end = new int[RING];

  private final BitSet occupied = new BitSet(RING);
  private final NavigableMap<Long, int[]> far = new TreeMap<>();
  private long[] words = new long[16 * PAGE_WORDS];
  private int unusedPage = PAGE_WORDS;
  private int freePage;
  private long ringStart;

  void add(long window, long key, long event, int device) {
    if (window - ringStart < RING) {
      int cell = (int) window & (RING - 1);
      if (end[cell] == 0) {
        occupied.set(cell);
        firstPage[cell] = newPage();
        end[cell] = firstPage[cell] + 1;
      }
      end[cell] = append(end[cell], key, event, device);
    } else {
      int[] chain =
          far.computeIfAbsent(
              window,
              unused -> {
                int page = newPage();
                return new int[] {page, page + 1};
              });
      chain[1] = append(chain[1], key, event, device);
    }
  }

  /** The first window that has events. */
  long firstWindow() {
    int start = (int) ringStart & (RING - 1);
    int cell = occupied.nextSetBit(start);
    cell = cell >= 0 ? cell : occupied.nextSetBit(0);
    if (cell >= 0) {
      return ringStart + ((cell - start) & (RING - 1));
    }
    return far.isEmpty() ? NONE : far.firstKey();
  }

  /**
   * Moves the first window's entries into {@code entries}. No event may be added to an earlier
   * window afterwards.
   */
  void take(long window, LongArrayList entries) {
    ringStart = window;
    while (!far.isEmpty() && far.firstKey() - ringStart < RING) {
      Map.Entry<Long, int[]> near = far.pollFirstEntry();
      int cell = near.getKey().intValue() & (RING - 1);
      firstPage[cell] = near.getValue()[0];
      end[cell] = near.getValue()[1];
      occupied.set(cell);
    }
    int cell = (int) window & (RING - 1);
    int lastPage = (end[cell] - 1) & -PAGE_WORDS;
    entries.clear();
    for (int page = firstPage[cell]; page != lastPage; page = (int) words[page]) {
      entries.addElements(entries.size(), words, page + 1, PAGE_WORDS - 1);
    }
    entries.addElements(entries.size(), words, lastPage + 1, end[cell] - lastPage - 1);
    words[lastPage] = freePage;
    freePage = firstPage[cell];
    end[cell] = 0;
    occupied.clear(cell);
  }

  private int append(int chainEnd, long key, long event, int device) {
    int at = chainEnd;
    if ((at & (PAGE_WORDS - 1)) == 0) {
      int page = newPage();
      words[at - PAGE_WORDS] = page;
      at = page + 1;
    }
    words[at] = key;
    words[at + 1] = event;
    words[at + 2] = device;
    return at + ENTRY_WORDS;
  }

  private int newPage() {
    int page = freePage;
    if (page != 0) {
      freePage = (int) words[page];
      return page;
    }
    if (unusedPage == words.length) {
      words = RowArrays.grow(words);
    }
    unusedPage += PAGE_WORDS;
    return unusedPage - PAGE_WORDS;
  }
}
