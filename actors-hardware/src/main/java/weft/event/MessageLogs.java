package weft.event;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;

/** The {@link MessageLog} of each endpoint in a shard. */
public final class MessageLogs {
  /** The entries that the GPUs of a run share, within the limits below for each. */
  private static final int SHARED_ENTRIES = 400_000;

  private static final int FEWEST_ENTRIES = 32;

  /** With more GPUs at work than these, even the fewest entries would take too much memory. */
  private static final int MOST_GPUS = 120_000;

  /** A packed log begins with its device, its entries, and 1 if it has forgotten some. */
  public static final int HEAD_WORDS = 3;

  private final Int2ObjectMap<MessageLog> byDevice = new Int2ObjectOpenHashMap<>();
  private int mostEntries = 1;

  /** The entries that each endpoint keeps when so many GPUs work. */
  public static int entriesEach(int gpus) {
    return gpus > MOST_GPUS ? 1 : Math.max(FEWEST_ENTRIES, SHARED_ENTRIES / Math.max(1, gpus));
  }

  public void keepEach(int entries) {
    mostEntries = entries;
  }

  public MessageLog of(int device) {
    return byDevice.computeIfAbsent(device, key -> new MessageLog(this));
  }

  public long[] packed() {
    long[] words = new long[byDevice.values().stream().mapToInt(MessageLogs::wordsOf).sum()];
    int at = 0;
    for (Int2ObjectMap.Entry<MessageLog> each : byDevice.int2ObjectEntrySet()) {
      MessageLog log = each.getValue();
      words[at] = each.getIntKey();
      words[at + 1] = log.entries();
      words[at + 2] = log.hasForgotten() ? 1 : 0;
      log.copyTo(words, at + HEAD_WORDS);
      at += wordsOf(log);
    }
    return words;
  }

  int mostEntries() {
    return mostEntries;
  }

  private static int wordsOf(MessageLog log) {
    return HEAD_WORDS + log.entries() * MessageLog.WORDS;
  }
}
