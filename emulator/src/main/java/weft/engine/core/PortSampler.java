package weft.engine.core;

import com.google.common.primitives.Ints;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import weft.device.Device;
import weft.engine.path.PortCount;
import weft.event.TrafficCounters;
import weft.port.Port;
import weft.topology.Topology;

/**
 * Reads the counters of a shard's ports between rounds. It changes nothing that the run depends on.
 */
public final class PortSampler {
  private final Collection<Device> devices;
  private final SampleBuilder builder;
  private final Supplier<TrafficCounters> counters;
  private final LongFunction<RankSums> ranks;

  /** Every port of every device in turn, so that their cache misses overlap. */
  private final Port[] ports;

  private final long[] wireBytes;
  private final double[] bookedBytes;
  private final long[] pauses;
  private final long[] droppedBytes;
  private long lastPs;

  PortSampler(
      Topology topology,
      SortedMap<Integer, Device> devices,
      Supplier<TrafficCounters> counters,
      LongFunction<RankSums> ranks) {
    this.devices = devices.values();
    this.counters = counters;
    this.ranks = ranks;
    builder = new SampleBuilder(topology, Ints.toArray(devices.keySet()));
    ports = new Port[builder.ports()];
    wireBytes = new long[ports.length];
    bookedBytes = new double[ports.length];
    pauses = new long[ports.length];
    droppedBytes = new long[ports.length];
    int first = 0;
    for (Map.Entry<Integer, Device> device : devices.entrySet()) {
      for (Port port : device.getValue().ports().views()) {
        ports[first + port.index()] = port;
      }
      first += topology.ports(device.getKey());
    }
  }

  /** What has happened since the last sample. */
  public ShardSample recent(long nowPs, BookedPort.Lookup booked) {
    return sample(nowPs, ranks.apply(nowPs), Port::takeRecentQueueBytes, booked);
  }

  /** What has happened since the run began. */
  public ShardSample overall(long nowPs, BookedPort.Lookup booked) {
    lastPs = 0;
    Arrays.fill(bookedBytes, 0);
    Stream.of(wireBytes, pauses, droppedBytes).forEach(counts -> Arrays.fill(counts, 0));
    return sample(nowPs, ranks.apply(0), Port::maxQueueBytes, booked);
  }

  /** The totals of its ports, as {@link PortCount#pack} packs them. */
  public long[] counts(long nowPs, BookedPort.Lookup booked) {
    LongArrayList words = new LongArrayList();
    Stream.of(ports)
        .filter(Objects::nonNull)
        .forEach(
            port -> {
              BookedPort more = booked.at(port.device(), port.index());
              new PortCount(
                      port.device(),
                      port.index(),
                      port.leftWireBytes(nowPs) + Math.round(more.wireBytes()),
                      port.droppedBytes() + Math.round(more.droppedBytes()),
                      port.pausesReceived() + Math.round(more.pauses()),
                      port.marks() + Math.round(more.marks()))
                  .pack(words);
            });
    return words.toLongArray();
  }

  private ShardSample sample(
      long nowPs, RankSums sums, ToLongFunction<Port> queueBytes, BookedPort.Lookup booked) {
    ShardSample sample =
        builder.build(
            nowPs,
            counters.get(),
            sums,
            devices.stream().mapToDouble(device -> device.computedPs(nowPs)).sum(),
            (i, tier) ->
                read(
                    i,
                    nowPs,
                    queueBytes.applyAsLong(ports[i]),
                    booked.at(ports[i].device(), ports[i].index()),
                    tier));
    lastPs = nowPs;
    return sample;
  }

  private long read(int i, long nowPs, long queueBytes, BookedPort booked, TierLoad tier) {
    Port port = ports[i];
    long leftBytes = Math.max(wireBytes[i], port.leftWireBytes(nowPs));
    double newBookedBytes = Math.max(0, booked.wireBytes() - bookedBytes[i]);
    long allPauses = port.pausesReceived() + Math.round(booked.pauses());
    long allDroppedBytes = port.droppedBytes() + Math.round(booked.droppedBytes());
    double utilisation =
        Math.min(
            1,
            (double) port.timePs((double) (leftBytes - wireBytes[i]) + newBookedBytes)
                / Math.max(1, nowPs - lastPs));
    tier.wireBytes += leftBytes + booked.wireBytes();
    tier.pauses += allPauses;
    tier.marks += port.marks() + Math.round(booked.marks());
    tier.droppedBytes += allDroppedBytes;
    if (utilisation == 0 && port.pausesReceived() + queueBytes > 0 && port.isStopped()) {
      tier.stoppedPorts++;
    }
    long cell =
        tier.count(
                utilisation,
                queueBytes,
                (double) (allPauses - pauses[i]),
                (double) (allDroppedBytes - droppedBytes[i]))
            | (newBookedBytes > 0 && leftBytes == wireBytes[i] ? PortFigure.NO_CHUNKS : 0);
    wireBytes[i] = leftBytes;
    bookedBytes[i] += newBookedBytes;
    pauses[i] = allPauses;
    droppedBytes[i] = allDroppedBytes;
    return cell;
  }
}
