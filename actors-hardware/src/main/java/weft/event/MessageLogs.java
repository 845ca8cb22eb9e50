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
    return byDevice.computeIfAbsent(device, key -> new MessageLog(this, device));
  }

  /** The logs that have an entry. They are not copied, as they may be a fifth of a run's memory. */
  public long[][] packed() {
    return byDevice.values().stream()
        .map(MessageLog::words)
        .filter(words -> words.length > 0)
        .toArray(long[][]::new);
  }

  int mostEntries() {
    return mostEntries;
  }
}
