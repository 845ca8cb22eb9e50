package weft.engine.reuse.skipping;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import weft.engine.core.BookedPort;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardReport.Audit;
import weft.engine.path.PortRow;
import weft.engine.reuse.route.PortIndex;
import weft.event.BusyMeters;
import weft.event.Hash;
import weft.event.TrafficCounters;
import weft.port.PortModel;
import weft.topology.Medium;

/**
 * The traffic of the cycles that have been skipped. Bytes go by their routes. Pauses, marks and
 * losses come at the rate, for each byte of payload, at which they were measured.
 */
final class SkippedTraffic {
  private final PortIndex index;
  private final BusyMeters meters = new BusyMeters();
  private final Totals closed;
  private long digest;

  /** With the skips that are under way. How often that is worked out changes no result. */
  private Totals current;

  /**
   * Some cycles of one job between two times, and what was measured in the time that they are like.
   */
  record Stretch(CycleTraffic each, double cycles, long fromPs, long toPs, Congestion measured) {
    private double timesMeasured() {
      return cycles * each.payloadBytes() / Math.max(1, measured.deliveredBytes);
    }

    private double wireBytes(int at, PortModel model) {
      return cycles
          * each.footprint().wireBytes()[at]
          * (model.scaleUp()
              ? 1
              : 1 + measured.counters.retransmittedBytes / Math.max(1, measured.deliveredBytes));
    }
  }

  private static final class Totals {
    final double[] wireBytes;
    final Congestion congestion = new Congestion();
    double payloadBytes;
    double computePs;

    Totals(double[] wireBytes) {
      this.wireBytes = wireBytes;
    }

    Totals copy() {
      Totals copy = new Totals(wireBytes.clone());
      copy.congestion.add(congestion, 1);
      copy.payloadBytes = payloadBytes;
      copy.computePs = computePs;
      return copy;
    }

    void add(Stretch stretch, PortIndex index) {
      int[] ports = stretch.each.footprint().ports();
      for (int at = 0; at < ports.length; at++) {
        wireBytes[ports[at]] += stretch.wireBytes(at, index.model(ports[at]));
      }
      congestion.add(stretch.measured, stretch.timesMeasured());
      payloadBytes += stretch.cycles * stretch.each.payloadBytes();
      computePs += stretch.cycles * stretch.each.computePs();
    }
  }

  SkippedTraffic(PortIndex index) {
    this.index = index;
    closed = new Totals(new double[index.size()]);
    current = closed;
  }

  /** Books a stretch that is over. */
  void close(Stretch stretch) {
    closed.add(stretch, index);
    current = closed;
    digest += Hash.of(Hash.of(stretch.fromPs, stretch.toPs), (long) stretch.cycles);
    Map<Medium, Double> busyPs = new EnumMap<>(Medium.class);
    int[] ports = stretch.each.footprint().ports();
    for (int at = 0; at < ports.length; at++) {
      PortModel model = index.model(ports[at]);
      busyPs.merge(
          index.medium(ports[at]),
          stretch.wireBytes(at, model) * model.psPerByte() * model.width(),
          Double::sum);
    }
    busyPs.forEach((medium, ps) -> meters.of(medium).book(stretch.fromPs, stretch.toPs, ps));
    meters
        .compute()
        .book(
            stretch.fromPs,
            stretch.toPs,
            BusyMeters.FULL_SPEED * stretch.cycles * stretch.each.computePs());
    meters
        .queues()
        .book(stretch.fromPs, stretch.toPs, stretch.measured.queuedPs * stretch.timesMeasured());
  }

  /** Says how far the stretches that are not over have come. */
  void setOpen(List<Stretch> open) {
    current = open.isEmpty() ? closed : closed.copy();
    open.forEach(stretch -> current.add(stretch, index));
  }

  double closedBytes() {
    return closed.payloadBytes;
  }

  double computePs() {
    return current.computePs;
  }

  TrafficCounters counters() {
    TrafficCounters counters = new TrafficCounters();
    counters.addCongestion(current.congestion.counters, 1);
    counters.bookedBytes = current.payloadBytes;
    counters.digest = digest;
    return counters;
  }

  BookedPort at(int device, int port) {
    int id = index.id(device, port);
    Congestion congestion = current.congestion;
    return current.wireBytes[id] == 0
        ? BookedPort.NOTHING
        : new BookedPort(
            current.wireBytes[id],
            congestion.at(id, Congestion.OfPort.PAUSES),
            congestion.at(id, Congestion.OfPort.MARKS),
            congestion.at(id, Congestion.OfPort.DROPPED_BYTES));
  }

  /** The shards' reports and one more, which has what was booked and the rows of all ports. */
  List<ShardReport> complete(List<ShardReport> reports, Congestion emulated, Audit audit) {
    Int2ObjectMap<PortRow> rows = new Int2ObjectOpenHashMap<>();
    reports.stream()
        .flatMap(report -> PortRow.unpack(report.ports()))
        .forEach(row -> rows.put(index.id(row.device(), row.port()), row));
    TrafficCounters counters = counters();
    LongArrayList words = new LongArrayList();
    long nvLinkPs = 0;
    for (int port = 0; port < index.size(); port++) {
      double bytes = closed.wireBytes[port];
      if (rows.containsKey(port) || (bytes >= 1 && index.isListed(port))) {
        withBooked(
                port,
                rows.getOrDefault(
                    port,
                    new PortRow(
                        index.device(port),
                        index.port(port),
                        index.peer(port),
                        0,
                        0,
                        0,
                        0,
                        0,
                        0,
                        0,
                        0,
                        false)))
            .pack(words);
      } else if (bytes >= 1) {
        nvLinkPs = Math.max(nvLinkPs, Math.round(bytes * index.model(port).psPerByte()));
      }
    }
    counters.busiestNvLinkPs =
        nvLinkPs
            + reports.stream()
                .mapToLong(report -> report.counters().busiestNvLinkPs)
                .max()
                .orElse(0);
    List<ShardReport> all = new ArrayList<>();
    reports.forEach(report -> all.add(report.withPorts(new long[0])));
    all.add(
        new ShardReport(
            counters,
            0,
            new ArrayList<>(),
            new long[0],
            new long[0],
            words.toLongArray(),
            closed.congestion.impactsBeside(emulated),
            new ArrayList<>(),
            new ArrayList<>(),
            meters,
            new long[0][],
            new ArrayList<>(),
            audit));
    return all;
  }

  private PortRow withBooked(int port, PortRow row) {
    ToLongFunction<Congestion.OfPort> booked =
        figure -> Math.round(closed.congestion.at(port, figure));
    double bytes = closed.wireBytes[port];
    return new PortRow(
        row.device(),
        row.port(),
        row.peer(),
        row.wireBytes() + Math.round(bytes),
        row.maxQueueBytes(),
        row.pausesReceived() + booked.applyAsLong(Congestion.OfPort.PAUSES),
        row.droppedBytes() + booked.applyAsLong(Congestion.OfPort.DROPPED_BYTES),
        row.healthyBusyPs() + Math.round(bytes * index.model(port).psPerByte()),
        row.contendedPs() + booked.applyAsLong(Congestion.OfPort.CONTENDED_PS),
        row.stoppedPs() + booked.applyAsLong(Congestion.OfPort.STOPPED_PS),
        row.busyUntilPs(),
        row.emulated());
  }
}
