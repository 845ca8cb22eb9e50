package weft.engine.core;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import weft.event.TrafficCounters;
import weft.input.Words;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.Topology;

/** Puts a {@link ShardSample} together from the ports of some devices. */
public final class SampleBuilder {
  private final Topology topology;
  private final int[] devices;
  private final List<String> tierNames = new ArrayList<>();

  /** For every port of every device in turn; negative if it is unplugged. */
  private final byte[] tierOf;

  /**
   * Reads one port, by its position among all. It adds the port's totals to the tier, and returns
   * {@link TierLoad#count}.
   */
  public interface PortReader {
    long read(int position, TierLoad tier);
  }

  public SampleBuilder(Topology topology, int[] devices) {
    this.topology = topology;
    this.devices = devices;
    tierOf = new byte[IntStream.of(devices).map(topology::ports).sum()];
    Map<List<DeviceKind>, Integer> tiers = new HashMap<>();
    int at = 0;
    for (int device : devices) {
      for (int port = 0; port < topology.ports(device); port++) {
        Link link = topology.link(device, port);
        tierOf[at++] =
            link == null
                ? -1
                : tiers
                    .computeIfAbsent(
                        List.of(
                            topology.kind(Math.min(device, link.peer())),
                            topology.kind(Math.max(device, link.peer()))),
                        this::addTier)
                    .byteValue();
      }
    }
  }

  public int ports() {
    return tierOf.length;
  }

  public ShardSample build(
      long nowPs, TrafficCounters counters, RankSums ranks, double computedPs, PortReader reader) {
    List<TierLoad> tiers = new ArrayList<>();
    for (String name : tierNames) {
      TierLoad tier = new TierLoad();
      tier.name = name;
      tiers.add(tier);
    }
    long[] cells = new long[tierOf.length];
    Arrays.setAll(
        cells, i -> tierOf[i] < 0 ? PortFigure.UNPLUGGED : reader.read(i, tiers.get(tierOf[i])));
    return new ShardSample(
        nowPs, counters, ranks, computedPs, busyGpus(cells), tiers, devices, cells);
  }

  private int addTier(List<DeviceKind> ends) {
    tierNames.add(Words.of(ends.get(0)) + "-" + Words.of(ends.get(1)));
    return tierNames.size() - 1;
  }

  private double busyGpus(long[] cells) {
    double sum = 0;
    int at = 0;
    for (int i = 0; i < devices.length && devices[i] < topology.gpus(); i++) {
      long busiest = 0;
      for (int end = at + topology.ports(devices[i]); at < end; at++) {
        busiest = Math.max(busiest, cells[at]);
      }
      sum += PortFigure.UTILISATION.of(busiest);
    }
    return sum;
  }
}
