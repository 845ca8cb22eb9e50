package weft.engine.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.stream.IntStream;
import weft.device.Device;
import weft.event.BusyMeters;
import weft.event.TrafficCounters;
import weft.port.Port;
import weft.topology.Topology;

/**
 * Reports a shard's counters for the whole cluster when only the first of {@code rails} rails is
 * emulated. With one rail it reports them unchanged.
 *
 * @param devices the devices that have been spawned, by their numbers
 */
record RailMirror(Topology topology, int rails, SortedMap<Integer, Device> devices) {
  private static final int SHARED = -1;

  /**
   * A port of the cluster, whose totals are {@code times} those of the emulated port {@code
   * counters}.
   */
  record MirroredPort(int device, int port, int peer, Port counters, int times) {}

  /** The ports of a device that are plugged in. */
  List<MirroredPort> portsOf(int device) {
    boolean onRail = rails > 1 && railOf(topology, rails, device) != SHARED;
    List<Port> ports = Objects.requireNonNull(devices.get(twinOf(topology, rails, device))).ports();
    List<MirroredPort> images = new ArrayList<>();
    for (Port port : ports) {
      if (rails == 1) {
        images.add(new MirroredPort(device, port.index(), port.peer(), port, 1));
      } else if (onRail) {
        images.add(
            new MirroredPort(
                device, port.index(), topology.plugged(device, port.index()).peer(), port, 1));
      } else if (railOf(topology, rails, port.peer()) == SHARED) {
        images.add(new MirroredPort(device, port.index(), port.peer(), port, rails));
      } else {
        int twin = twinOf(topology, rails, port.peer());
        Port counters =
            ports.stream().filter(other -> other.peer() == twin).findFirst().orElse(port);
        images.add(new MirroredPort(device, port.index(), port.peer(), counters, 1));
      }
    }
    return images;
  }

  /** The totals of all rails. The chunk-hops and the digest stay those of the emulated rail. */
  TrafficCounters of(TrafficCounters own) {
    TrafficCounters all = new TrafficCounters();
    IntStream.range(0, rails).forEach(rail -> all.add(own));
    all.chunkHops = own.chunkHops;
    all.digest = own.digest;
    return all;
  }

  BusyMeters of(BusyMeters own) {
    return rails == 1 ? own : BusyMeters.sum(Collections.nCopies(rails, own), 0);
  }

  /** The GPU or leaf in the same place on the first rail. Any other device is its own twin. */
  static int twinOf(Topology topology, int rails, int device) {
    return rails == 1 ? device : device - Math.max(0, railOf(topology, rails, device));
  }

  private static int railOf(Topology topology, int rails, int device) {
    return switch (topology.kind(device)) {
      case GPU -> device % rails;
      case LEAF -> topology.plugged(device, 0).peer() % rails;
      default -> SHARED;
    };
  }
}
