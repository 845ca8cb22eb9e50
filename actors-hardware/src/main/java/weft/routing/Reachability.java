package weft.routing;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.BitSet;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.fault.CircuitTimeline;
import weft.fault.HealthTimeline;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.NextHops;
import weft.topology.Topology;
import weft.topology.listed.ListedFabric;

/**
 * Which switches can still reach which leaves, going up and then down, with the links that are down
 * at one time. Answers are worked out when first asked for.
 */
public final class Reachability {
  private final Topology topology;
  private final HealthTimeline health;
  private final long knownPs;
  private final long atPs;

  /** Null unless optical switches join the pods. */
  private final @Nullable CircuitTimeline circuits;

  private final int firstOcs;
  private final int firstSwitch;

  /** True if a GPU may be attached to two leaves of one fabric. Its own links then count too. */
  private final boolean byEnd;

  /**
   * For each leaf, two bits for each switch: whether it is known, and whether it reaches the leaf.
   */
  private final Int2ObjectMap<BitSet> byLeaf = new Int2ObjectOpenHashMap<>();

  private final BitSet askedLeaves = new BitSet();
  private final BitSet leavesWithUplink = new BitSet();

  Reachability(Topology topology, HealthTimeline health, long knownPs, long atPs) {
    this.knownPs = knownPs;
    circuits = health.circuits().orElse(null);
    firstOcs = topology.first(DeviceKind.OCS);
    this.topology = topology;
    this.health = health;
    this.atPs = atPs;
    this.byEnd = topology instanceof ListedFabric && topology.nicPorts() > 1;
    this.firstSwitch = topology.first(DeviceKind.LEAF);
  }

  long atPs() {
    return atPs;
  }

  /** True if a GPU's NIC has a live link to a leaf that has a live uplink. */
  public boolean nicWorks(int gpu) {
    for (int plane = 0; plane < topology.nicPorts(); plane++) {
      if (nicWorks(gpu, plane)) {
        return true;
      }
    }
    return false;
  }

  /** As {@link #nicWorks(int)}, for the NIC's port to one plane. */
  public boolean nicWorks(int gpu, int plane) {
    if (topology.link(gpu, plane) == null || !isUsable(gpu, plane)) {
      return false;
    }
    if (topology.count(DeviceKind.SPINE) == 0) {
      return true;
    }
    int leaf = topology.plugged(gpu, plane).peer();
    if (!askedLeaves.get(leaf)) {
      askedLeaves.set(leaf);
      leavesWithUplink.set(leaf, hasUplink(leaf));
    }
    return leavesWithUplink.get(leaf);
  }

  private boolean hasUplink(int leaf) {
    return IntStream.range(0, topology.ports(leaf))
        .anyMatch(
            port -> {
              Link link = topology.link(leaf, port);
              return link != null && link.peer() >= firstSwitch && isUsable(leaf, port);
            });
  }

  /** Whether a switch has a way to the leaf of a GPU or a storage server. */
  public boolean reaches(int device, int end) {
    return reaches(
        device,
        end,
        byLeaf.computeIfAbsent(
            byEnd ? end : topology.plugged(end, Topology.NIC_PORT).peer(), key -> new BitSet()));
  }

  /**
   * Whether a switch's port leads towards an end, if its own link is up. {@code peer} is what it is
   * plugged into.
   */
  public boolean leadsOn(int device, int port, int peer, int end) {
    return !health.drained(device, port, atPs) && leadsTo(device, port, peer, end);
  }

  /** The far end of the circuit at a switch's port; null if it has none that routes may use. */
  public @Nullable Link circuitAt(int device, int port) {
    Link far = Objects.requireNonNull(circuits).routedAt(device, port, atPs);
    return far != null && isUsable(far.peer(), far.peerPort()) ? far : null;
  }

  boolean isUsable(int device, int port) {
    return !health.avoided(device, port, knownPs, atPs);
  }

  /** Traffic crosses one circuit at most, so only one into the end's pod will do. */
  private boolean leadsTo(int device, int port, int peer, int end) {
    if (circuits == null || peer < firstOcs || peer >= firstOcs + topology.count(DeviceKind.OCS)) {
      return peer == end || reaches(peer, end);
    }
    Link far = circuitAt(device, port);
    return far != null && circuits.tier().isAbove(far.peer(), end) && reaches(far.peer(), end);
  }

  private boolean reaches(int device, int end, BitSet known) {
    int bit = 2 * (device - firstSwitch);
    if (!known.get(bit)) {
      NextHops routes = topology.nextHops(device);
      int ports = routes.towards(end);
      boolean found = false;
      for (int i = 0; i < NextHops.count(ports) && !found; i++) {
        int port = routes.portAt(NextHops.first(ports) + i);
        int peer = topology.plugged(device, port).peer();
        found =
            (peer == end && !byEnd) || (isUsable(device, port) && leadsTo(device, port, peer, end));
      }
      known.set(bit);
      known.set(bit + 1, found);
    }
    return known.get(bit + 1);
  }
}
