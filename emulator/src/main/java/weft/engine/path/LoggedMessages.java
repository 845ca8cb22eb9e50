package weft.engine.path;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.event.MessageLog;
import weft.event.MessageLog.Entry;

/**
 * Looks up entries in the logs of all shards. A device's log is read when the path first reaches
 * it.
 */
public final class LoggedMessages {
  /** Of two entries that end together, a computation comes last: it is what the rank then did. */
  private static final Comparator<Entry> BY_END =
      Comparator.comparingLong(Entry::toPs)
          .thenComparing(Entry::kind, Comparator.reverseOrder())
          .thenComparingInt(Entry::peer)
          .thenComparingInt(Entry::number);

  private final Map<Integer, Packed> packed = new TreeMap<>();
  private final Map<Integer, DeviceLog> read = new HashMap<>();

  private record Packed(long[] words) {
    int entries() {
      return (int) Math.min(words[1], words.length / MessageLog.WORDS);
    }

    boolean hasForgotten() {
      return words[1] > entries();
    }

    IntStream positions() {
      return IntStream.range(0, entries())
          .map(entry -> MessageLog.HEAD_WORDS + entry * MessageLog.WORDS);
    }
  }

  private record DeviceLog(
      List<Entry> byEnd,
      ListMultimap<Integer, Entry> sent,
      Map<Long, Entry> arrived,
      NavigableMap<Long, Entry> arrivedByHead) {}

  public LoggedMessages(List<long[][]> shards) {
    shards.stream()
        .flatMap(Stream::of)
        .forEach(words -> packed.put((int) words[0], new Packed(words)));
  }

  /** What ended last at any of some devices, by a time. */
  Optional<Entry> last(IntPredicate devices, long ps) {
    int lastDevice = -1;
    long lastPs = -1;
    for (Map.Entry<Integer, Packed> each : Maps.filterKeys(packed, devices::test).entrySet()) {
      Packed log = each.getValue();
      long ownPs =
          log.positions()
              .mapToLong(at -> Entry.toPsAt(log.words, at))
              .filter(endPs -> endPs <= ps)
              .max()
              .orElse(-1);
      if (ownPs > lastPs) {
        lastPs = ownPs;
        lastDevice = each.getKey();
      }
    }
    return last(lastDevice, ps);
  }

  /** What ended last at a device, by a time. */
  Optional<Entry> last(int device, long ps) {
    List<Entry> entries = logOf(device).byEnd;
    int low = 0;
    int high = entries.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (entries.get(middle).toPs() <= ps) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low == 0 ? Optional.empty() : Optional.of(entries.get(low - 1));
  }

  /** The times for which a message had bytes ready at its sender, in order. */
  List<Entry> backlogsOf(int sender, int number) {
    return logOf(sender).sent.get(number);
  }

  Optional<Entry> arrivalOf(Entry sent) {
    return Optional.ofNullable(logOf(sent.peer()).arrived.get(keyOf(sent.device(), sent.number())));
  }

  /** The message whose last chunk let a relay pass on its own last piece. */
  Optional<Entry> feederOf(Entry relayed) {
    return Optional.ofNullable(
            logOf(relayed.device()).arrivedByHead.floorEntry(relayed.releasedPs()))
        .map(Map.Entry::getValue);
  }

  boolean hasForgotten(int device) {
    Packed log = packed.get(device);
    return log != null && log.hasForgotten();
  }

  private DeviceLog logOf(int device) {
    return read.computeIfAbsent(device, this::unpack);
  }

  private DeviceLog unpack(int device) {
    Packed log = packed.getOrDefault(device, new Packed(new long[MessageLog.HEAD_WORDS]));
    DeviceLog own =
        new DeviceLog(
            log.positions()
                .mapToObj(at -> Entry.at(device, log.words, at))
                .filter(
                    entry ->
                        entry.kind() == MessageLog.Kind.ARRIVED || entry.toPs() > entry.fromPs())
                .sorted(BY_END)
                .toList(),
            ArrayListMultimap.create(log.entries() / 2, 1),
            new HashMap<>(),
            new TreeMap<>());
    for (Entry entry : own.byEnd) {
      if (entry.kind() == MessageLog.Kind.SENT) {
        own.sent.put(entry.number(), entry);
      } else if (entry.kind() == MessageLog.Kind.ARRIVED) {
        own.arrived.put(keyOf(entry.peer(), entry.number()), entry);
        own.arrivedByHead.put(entry.fromPs(), entry);
      }
    }
    return own;
  }

  private static long keyOf(int sender, int number) {
    return (long) sender << 32 | Integer.toUnsignedLong(number);
  }
}
