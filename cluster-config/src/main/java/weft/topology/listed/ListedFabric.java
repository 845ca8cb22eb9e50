package weft.topology.listed;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.topology.ClosShape;
import weft.topology.DeviceCounts;
import weft.topology.DeviceKind;
import weft.topology.FabricLayout;
import weft.topology.Graph;
import weft.topology.Link;
import weft.topology.LinkSpec;
import weft.topology.Medium;
import weft.topology.NextHops;
import weft.topology.NicSharing;
import weft.topology.RailClos;
import weft.topology.ScaleUpDomain;
import weft.topology.Topology;
import weft.units.Bandwidth;

/**
 * Nodes under a fabric that is listed link by link. Routes are shortest paths. They are computed
 * when first needed, once for each set of leaves that GPUs are attached to.
 */
public final class ListedFabric implements Topology {
  private final Topology nodes;
  private final DeviceCounts census;
  private final int firstSwitch;
  private final int nicPorts;
  private final List<List<End>> ends;
  private final int[] ownerOf;
  private final boolean sharesNics;
  private final int nicsPerNode;
  private final int[] goalOf;
  private final AtomicReferenceArray<short[]> distances;
  private final Bandwidth gpuSpeed;

  /** A device's port, in the order of the file. */
  public record End(Link link, LinkSpec spec) {}

  /**
   * {@code tiers} counts the switches of each kind, and {@code ends} lists the fabric links of
   * every device. {@code gpuSpeed} is that of the usual GPU's link.
   */
  public ListedFabric(
      int gpus,
      Graph node,
      Map<DeviceKind, Integer> tiers,
      List<List<End>> ends,
      Bandwidth gpuSpeed) {
    this.nicPorts = ends.stream().limit(gpus).mapToInt(List::size).max().orElse(1);
    this.nodes =
        new RailClos(
            ClosShape.fit(1, 1, 1, Optional.of(1), Optional.empty(), 1),
            new FabricLayout(gpus, 0, 1, 1, gpus, 0),
            node);
    this.census = nodes.census().and(tiers);
    this.firstSwitch = nodes.devices();
    this.ends = ends;
    this.gpuSpeed = gpuSpeed;
    ownerOf = IntStream.range(0, gpus).map(this::nearestWithNic).toArray();
    sharesNics = IntStream.range(0, gpus).anyMatch(gpu -> ownerOf[gpu] != gpu);
    nicsPerNode =
        IntStream.range(0, nodes.nodes())
            .map(
                each ->
                    (int)
                        nodes
                            .nodeMates(each * node.gpus())
                            .filter(gpu -> ownerOf[gpu] == gpu)
                            .count())
            .max()
            .orElseThrow();
    Map<Set<Integer>, Integer> goals = new HashMap<>();
    goalOf =
        IntStream.range(0, gpus)
            .map(
                gpu ->
                    goals.computeIfAbsent(
                        peers(ownerOf[gpu]).collect(Collectors.toSet()), leaves -> goals.size()))
            .toArray();
    distances = new AtomicReferenceArray<>(goals.size());
  }

  @Override
  public DeviceCounts census() {
    return census;
  }

  @Override
  public int gpusPerNode() {
    return nodes.gpusPerNode();
  }

  @Override
  public int nicPorts() {
    return nicPorts;
  }

  @Override
  public ScaleUpDomain.Consecutive domainOf(int device) {
    ScaleUpDomain bare = nodes.domainOf(device);
    return new ScaleUpDomain.Consecutive(
        bare.graph(), Optional.empty(), bare.deviceAt(0), bare.deviceAt(gpusPerNode()), nicPorts);
  }

  @Override
  public int ports(int device) {
    return device >= firstSwitch
        ? ends.get(device).size()
        : ownPorts(device)
            + (sharesNics && device < gpus() ? new NicSharing(this).sharers(device) : 0);
  }

  @Override
  public int nicsPerNode() {
    return nicsPerNode;
  }

  @Override
  public int nicOwner(int gpu) {
    return ownerOf[gpu];
  }

  @Override
  public @Nullable Link link(int device, int port) {
    if (device < gpus() && port >= ownPorts(device)) {
      return new NicSharing(this).toSharer(device, port - ownPorts(device));
    }
    if (device < gpus() && port < nicPorts && ownerOf[device] != device) {
      return new NicSharing(this).toOwner(device, port);
    }
    if (device < firstSwitch && (device >= gpus() || port >= nicPorts)) {
      return domainOf(device).link(device, port);
    }
    return port < ends.get(device).size() ? ends.get(device).get(port).link() : null;
  }

  @Override
  public Optional<LinkSpec> specOf(int device, int port) {
    return port < ends.get(device).size()
        ? Optional.of(ends.get(device).get(port).spec())
        : Optional.empty();
  }

  @Override
  public NextHops nextHops(int device) {
    if (device < firstSwitch) {
      return nodes.nextHops(device);
    }
    IntPredicate isBeside = gpu -> distance(device, gpu) == 1;
    return new ListedHops(
        gpu -> isBeside.test(gpu) ? -1 - gpu : goalOf[gpu],
        gpu ->
            IntStream.range(0, ports(device))
                .filter(
                    port -> {
                      int peer = plugged(device, port).peer();
                      return peer == gpu
                          || (peer >= firstSwitch
                              && distance(peer, gpu) == distance(device, gpu) - 1);
                    })
                .boxed()
                .toList());
  }

  @Override
  public int hops(int src, int dst) {
    int to = Math.min(dst, gpus() - 1);
    return nodeOf(src) == nodeOf(to)
        ? nodes.hops(src, to)
        : 1 + peers(ownerOf[src]).mapToInt(leaf -> distance(leaf, ownerOf[to])).min().orElseThrow();
  }

  @Override
  public Medium mediumBetween(int src, int dst) {
    return nodes.mediumBetween(src, dst);
  }

  @Override
  public int homeNode(int device) {
    if (device < firstSwitch) {
      return nodes.homeNode(device);
    }
    DeviceKind kind = kind(device);
    return peers(device)
        .filter(peer -> peer < gpus())
        .findFirst()
        .map(this::nodeOf)
        .orElse((int) ((long) (device - first(kind)) * nodes() / count(kind)));
  }

  @Override
  public List<Integer> nodesPerGroup() {
    return List.of(
        (int)
            peers(plugged(ownerOf[0], NIC_PORT).peer())
                .filter(peer -> peer < gpus())
                .map(this::nodeOf)
                .distinct()
                .count(),
        nodes());
  }

  /** An upper bound: half of what leads up from the narrowest tier. */
  @Override
  public double bisectionLinks() {
    return nodes() == 1
        ? nodes.bisectionLinks()
        : Stream.of(DeviceKind.GPU, DeviceKind.LEAF, DeviceKind.SPINE)
                .mapToDouble(this::uplinks)
                .filter(links -> links > 0)
                .min()
                .orElseThrow()
            / 2;
  }

  @Override
  public double oversubscription() {
    return uplinks(DeviceKind.LEAF) == 0 ? 1 : uplinks(DeviceKind.GPU) / uplinks(DeviceKind.LEAF);
  }

  /** In units of a GPU's link. Links between two switches of a kind count once. */
  private double uplinks(DeviceKind kind) {
    return IntStream.range(first(kind), first(kind) + count(kind))
            .mapToDouble(
                device ->
                    ends.get(device).stream()
                        .filter(end -> end.link().peer() > device)
                        .mapToDouble(end -> (double) end.spec().speed().bitsPerSecond())
                        .sum())
            .sum()
        / gpuSpeed.bitsPerSecond();
  }

  private int ownPorts(int device) {
    return nodes.ports(device) + (device < gpus() ? nicPorts : 0);
  }

  /** The last GPU up to this one in its node that has a link, or else the first after it. */
  private int nearestWithNic(int gpu) {
    return !ends.get(gpu).isEmpty()
        ? gpu
        : nodes
            .nodeMates(gpu)
            .filter(mate -> !ends.get(mate).isEmpty())
            .reduce((before, next) -> next < gpu ? next : before)
            .orElse(gpu);
  }

  private Stream<Integer> peers(int device) {
    return ends.get(device).stream().map(end -> end.link().peer());
  }

  /** The links from a switch to a GPU. */
  private int distance(int device, int gpu) {
    if (distances.get(goalOf[gpu]) == null) {
      short[] found = new short[devices() - firstSwitch];
      Arrays.fill(found, Graph.NO_WAY);
      List<Integer> front = List.of(ownerOf[gpu]);
      for (short links = 1; !front.isEmpty(); links++) {
        front =
            front.stream()
                .flatMap(this::peers)
                .filter(peer -> peer >= firstSwitch && found[peer - firstSwitch] == Graph.NO_WAY)
                .distinct()
                .toList();
        for (int reached : front) {
          found[reached - firstSwitch] = links;
        }
      }
      distances.set(goalOf[gpu], found);
    }
    return distances.get(goalOf[gpu])[device - firstSwitch];
  }
}
