package weft.engine.core;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.event.TrafficCounters;
import weft.input.Words;
import weft.port.Port;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.core.ProgressLog;

/**
 * Reads the counters of a shard's ports between rounds. It changes nothing that the run depends on.
 */
public final class PortSampler {
  private final Topology topology;
  private final RailMirror mirror;
  private final int[] ids;
  private final TrafficCounters counters;
  private final Supplier<ProgressLog> progressLog;
  private final List<String> tierNames = new ArrayList<>();

  /** Every port of every device in turn, so that their cache misses overlap. */
  private final Port[] ports;

  private final byte[] tierOf;
  private final byte[] times;
  private final long[] wireBytes;
  private final long[] pauses;
  private final long[] droppedBytes;
  private long lastPs;

  PortSampler(
      RailMirror mirror, int[] ids, TrafficCounters counters, Supplier<ProgressLog> progressLog) {
    this.mirror = mirror;
    this.topology = mirror.topology();
    this.ids = ids;
    this.counters = counters;
    this.progressLog = progressLog;
    ports = new Port[IntStream.of(ids).map(topology::ports).sum()];
    tierOf = new byte[ports.length];
    times = new byte[ports.length];
    wireBytes = new long[ports.length];
    pauses = new long[ports.length];
    droppedBytes = new long[ports.length];
    Map<List<DeviceKind>, Integer> tiers = new HashMap<>();
    int first = 0;
    for (int i = 0; i < ids.length; i++) {
      for (RailMirror.MirroredPort port : mirror.portsOf(ids[i])) {
        List<DeviceKind> ends =
            List.of(
                topology.kind(Math.min(ids[i], port.peer())),
                topology.kind(Math.max(ids[i], port.peer())));
        ports[first + port.port()] = port.counters();
        times[first + port.port()] = (byte) port.times();
        tierOf[first + port.port()] = tiers.computeIfAbsent(ends, this::addTier).byteValue();
      }
      first += topology.ports(ids[i]);
    }
  }

  /** What has happened since the last sample. */
  public ShardSample recent(long nowPs) {
    return sample(nowPs, Port::takeRecentQueueBytes);
  }

  /** What has happened since the run began. */
  public ShardSample overall(long nowPs) {
    lastPs = 0;
    Stream.of(wireBytes, pauses, droppedBytes).forEach(counts -> Arrays.fill(counts, 0));
    return sample(nowPs, Port::maxQueueBytes);
  }

  private int addTier(List<DeviceKind> ends) {
    tierNames.add(Words.of(ends.get(0)) + "-" + Words.of(ends.get(1)));
    return tierNames.size() - 1;
  }

  private ShardSample sample(long nowPs, ToLongFunction<Port> queueBytes) {
    List<TierLoad> tiers = new ArrayList<>();
    for (String name : tierNames) {
      TierLoad tier = new TierLoad();
      tier.name = name;
      tiers.add(tier);
    }
    long[] cells = new long[ports.length];
    for (int i = 0; i < ports.length; i++) {
      cells[i] =
          ports[i] == null
              ? PortFigure.UNPLUGGED
              : read(i, nowPs, queueBytes.applyAsLong(ports[i]), tiers.get(tierOf[i]));
    }
    lastPs = nowPs;

    List<ProgressLog.RankRow> ranks = progressLog.get().ranks();
    return new ShardSample(
        nowPs,
        mirror.of(counters),
        ranks.stream().mapToLong(ProgressLog.RankRow::finished).sum(),
        ranks.stream().mapToDouble(rank -> Time.seconds((double) rank.finishedPs())).sum(),
        busyGpus(cells),
        tiers,
        ids,
        cells);
  }

  private long read(int i, long nowPs, long queueBytes, TierLoad tier) {
    Port port = ports[i];
    long leftBytes = Math.max(wireBytes[i], port.leftWireBytes(nowPs) * times[i]);
    double utilisation =
        Math.min(1, (leftBytes - wireBytes[i]) / port.capacityBytes(Math.max(1, nowPs - lastPs)));
    tier.ports++;
    tier.wireBytes += leftBytes;
    tier.pauses += port.pausesReceived();
    tier.marks += port.marks();
    tier.droppedBytes += port.droppedBytes();
    tier.busyPorts += utilisation;
    tier.peakUtilisation = Math.max(tier.peakUtilisation, utilisation);
    tier.queueBytes += queueBytes;
    tier.peakQueueBytes = Math.max(tier.peakQueueBytes, queueBytes);
    if (utilisation == 0 && port.pausesReceived() + queueBytes > 0 && !port.lane(0).permitted()) {
      tier.stoppedPorts++;
    }
    long cell =
        PortFigure.UTILISATION.pack(utilisation)
            | PortFigure.QUEUE.pack((double) queueBytes)
            | PortFigure.PAUSES.pack((double) (port.pausesReceived() - pauses[i]))
            | PortFigure.DROPS.pack((double) (port.droppedBytes() - droppedBytes[i]));
    wireBytes[i] = leftBytes;
    pauses[i] = port.pausesReceived();
    droppedBytes[i] = port.droppedBytes();
    return cell;
  }

  private double busyGpus(long[] cells) {
    double sum = 0;
    int at = 0;
    for (int i = 0; i < ids.length && ids[i] < topology.gpus(); i++) {
      long busiest = 0;
      for (int end = at + topology.ports(ids[i]); at < end; at++) {
        busiest = Math.max(busiest, cells[at]);
      }
      sum += PortFigure.UTILISATION.of(busiest);
    }
    return sum;
  }
}
