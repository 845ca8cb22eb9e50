package weft.routing;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import weft.fault.Health;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.NextHops;
import weft.topology.Topology;

/**
 * Which switches can still reach which leaves, going up and then down, with the links that are down
 * at one time. Answers are worked out when first asked for.
 */
public final class Reachability {
  private final Topology topology;
  private final Health health;
  private final long atPs;
  private final int firstSwitch;

  /**
   * For each leaf, two bits for each switch: whether it is known, and whether it reaches the leaf.
   */
  private final Int2ObjectMap<BitSet> byLeaf = new Int2ObjectOpenHashMap<>();

  private final Map<Integer, Boolean> leafHasUplink = new HashMap<>();

  Reachability(Topology topology, Health health, long atPs) {
    this.topology = topology;
    this.health = health;
    this.atPs = atPs;
    this.firstSwitch = topology.first(DeviceKind.LEAF);
  }

  /** Whether a GPU's NIC leads any further than its leaf. */
  public boolean nicWorks(int gpu) {
    if (health.down(gpu, Topology.NIC_PORT, atPs)) {
      return false;
    }
    return topology.count(DeviceKind.SPINE) == 0
        || leafHasUplink.computeIfAbsent(
            leafOf(gpu),
            leaf ->
                IntStream.range(0, topology.ports(leaf))
                    .anyMatch(
                        port -> {
                          Link link = topology.link(leaf, port);
                          return link != null
                              && link.peer() > leaf
                              && !health.down(leaf, port, atPs);
                        }));
  }

  /** Whether a switch has a way to a GPU's leaf. */
  boolean reaches(int device, int gpu) {
    int leaf = leafOf(gpu);
    return reaches(device, gpu, leaf, byLeaf.computeIfAbsent(leaf, key -> new BitSet()));
  }

  private boolean reaches(int device, int gpu, int leaf, BitSet known) {
    int bit = 2 * (device - firstSwitch);
    if (device != leaf && !known.get(bit)) {
      int ports = topology.nextHops(device).towards(gpu);
      boolean found = false;
      for (int i = 0; i < NextHops.count(ports) && !found; i++) {
        int port = NextHops.first(ports) + i;
        found =
            !health.down(device, port, atPs)
                && reaches(topology.plugged(device, port).peer(), gpu, leaf, known);
      }
      known.set(bit);
      known.set(bit + 1, found);
    }
    return device == leaf || known.get(bit + 1);
  }

  private int leafOf(int gpu) {
    return topology.plugged(gpu, Topology.NIC_PORT).peer();
  }
}
