package weft.engine.reuse;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Map;
import java.util.stream.IntStream;
import weft.engine.path.PortCount;
import weft.engine.path.PortRow;
import weft.engine.reuse.booking.BookedTotals;
import weft.engine.reuse.route.PortIndex;
import weft.engine.reuse.timing.Occurrence;
import weft.event.TrafficCounters;

/**
 * The counters of a booked run's ports at a time: the bytes of all, and what excerpts saw at some.
 */
final class BookedPorts {
  private final PortIndex index;
  private final double[] wireBytes;
  private final Int2ObjectMap<Seen> seen = new Int2ObjectOpenHashMap<>();

  /** The figures of a port that only chunks can give. */
  static final class Seen {
    long maxQueueBytes;
    double pauses;
    double droppedBytes;
    double contendedPs;
    double stoppedPs;

    /** The longest queue of the excerpts that have happened again since the earlier totals. */
    long recentQueueBytes;
  }

  private static final Seen NOTHING = new Seen();

  /** {@code earlier} says how often each excerpt had happened at the last sample. */
  BookedPorts(BookedTotals totals, PortIndex index, Map<Occurrence.Observed, Double> earlier) {
    this.index = index;
    wireBytes = totals.wireBytes();
    totals
        .observed()
        .forEach(
            (observed, amount) -> {
              double times = amount * observed.portTimes();
              boolean recent = amount > earlier.getOrDefault(observed, 0.0);
              PortRow.unpack(times > 0 ? observed.report().ports() : new long[0])
                  .forEach(
                      row -> {
                        Seen port =
                            seen.computeIfAbsent(
                                index.id(row.device(), row.port()), id -> new Seen());
                        port.maxQueueBytes = Math.max(port.maxQueueBytes, row.maxQueueBytes());
                        port.recentQueueBytes =
                            Math.max(port.recentQueueBytes, recent ? row.maxQueueBytes() : 0);
                        port.pauses += times * row.pausesReceived();
                        port.droppedBytes += times * row.droppedBytes();
                        port.contendedPs += times * row.contendedPs();
                        port.stoppedPs += times * row.stoppedPs();
                      });
            });
  }

  double wireBytes(int port) {
    return wireBytes[port];
  }

  /** Whether it has carried bytes, and no chunks. */
  boolean isOnlyBooked(int port) {
    return wireBytes[port] > 0 && !seen.containsKey(port);
  }

  Seen seen(int port) {
    return seen.getOrDefault(port, NOTHING);
  }

  /** As {@link PortCount#pack} packs them. Excerpts keep no marks by port. */
  long[] counts() {
    LongArrayList words = new LongArrayList();
    for (int port = 0; port < wireBytes.length; port++) {
      new PortCount(
              index.device(port),
              index.port(port),
              Math.round(wireBytes[port]),
              Math.round(seen(port).droppedBytes),
              Math.round(seen(port).pauses),
              0)
          .pack(words);
    }
    return words.toLongArray();
  }

  /** How long its bytes would keep a healthy link busy. */
  double healthyBusyPs(int port) {
    return wireBytes[port] == 0 ? 0 : wireBytes[port] * index.model(port).psPerByte();
  }

  /**
   * The rows of the ports that have carried something, as {@link Shard#report} picks them. It also
   * notes the busiest NVLink.
   */
  long[] rows(TrafficCounters counters, long endPs) {
    // They can take a gigabyte, so they are not copied.
    long listed =
        IntStream.range(0, wireBytes.length)
            .filter(port -> wireBytes[port] >= 1 && index.isListed(port))
            .count();
    LongArrayList words = new LongArrayList(Math.toIntExact(listed * PortRow.WORDS));

    for (int port = 0; port < wireBytes.length; port++) {
      if (wireBytes[port] < 1) {
        continue;
      }
      if (index.isListed(port)) {
        Seen own = seen(port);
        new PortRow(
                index.device(port),
                index.port(port),
                index.peer(port),
                Math.round(wireBytes[port]),
                own.maxQueueBytes,
                Math.round(own.pauses),
                Math.round(own.droppedBytes),
                Math.round(healthyBusyPs(port)),
                Math.round(own.contendedPs),
                Math.round(own.stoppedPs),
                endPs,
                seen.containsKey(port))
            .pack(words);
      } else {
        counters.busiestNvLinkPs =
            Math.max(counters.busiestNvLinkPs, Math.round(healthyBusyPs(port)));
      }
    }
    return words.elements();
  }
}
