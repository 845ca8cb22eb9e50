package weft.engine.core;

import com.google.common.primitives.Ints;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import weft.device.Device;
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
  private final Supplier<RankSums> ranks;

  /** Every port of every device in turn, so that their cache misses overlap. */
  private final Port[] ports;

  private final long[] wireBytes;
  private final long[] pauses;
  private final long[] droppedBytes;
  private long lastPs;

  PortSampler(
      Topology topology,
      SortedMap<Integer, Device> devices,
      Supplier<TrafficCounters> counters,
      Supplier<RankSums> ranks) {
    this.devices = devices.values();
    this.counters = counters;
    this.ranks = ranks;
    builder = new SampleBuilder(topology, Ints.toArray(devices.keySet()));
    ports = new Port[builder.ports()];
    wireBytes = new long[ports.length];
    pauses = new long[ports.length];
    droppedBytes = new long[ports.length];
    int first = 0;
    for (Map.Entry<Integer, Device> device : devices.entrySet()) {
      for (Port port : device.getValue().ports()) {
        ports[first + port.index()] = port;
      }
      first += topology.ports(device.getKey());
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

  private ShardSample sample(long nowPs, ToLongFunction<Port> queueBytes) {
    ShardSample sample =
        builder.build(
            nowPs,
            counters.get(),
            ranks.get(),
            devices.stream().mapToDouble(device -> device.computedPs(nowPs)).sum(),
            (i, tier) -> read(i, nowPs, queueBytes.applyAsLong(ports[i]), tier));
    lastPs = nowPs;
    return sample;
  }

  private long read(int i, long nowPs, long queueBytes, TierLoad tier) {
    Port port = ports[i];
    long leftBytes = Math.max(wireBytes[i], port.leftWireBytes(nowPs));
    double utilisation =
        Math.min(
            1,
            (double) port.timePs((double) (leftBytes - wireBytes[i]))
                / Math.max(1, nowPs - lastPs));
    tier.wireBytes += (double) leftBytes;
    tier.pauses += port.pausesReceived();
    tier.marks += port.marks();
    tier.droppedBytes += port.droppedBytes();
    if (utilisation == 0 && port.pausesReceived() + queueBytes > 0 && !port.lane(0).permitted()) {
      tier.stoppedPorts++;
    }
    long cell =
        tier.count(
            utilisation,
            queueBytes,
            (double) (port.pausesReceived() - pauses[i]),
            (double) (port.droppedBytes() - droppedBytes[i]));
    wireBytes[i] = leftBytes;
    pauses[i] = port.pausesReceived();
    droppedBytes[i] = port.droppedBytes();
    return cell;
  }
}
