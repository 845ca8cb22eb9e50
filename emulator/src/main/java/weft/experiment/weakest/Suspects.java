package weft.experiment.weakest;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.engine.path.PortRow;
import weft.fault.Cable;
import weft.fault.FaultType;
import weft.fault.TargetResolver;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.Medium;
import weft.topology.Topology;

/** What can fail in a cluster, tier by tier, with its load in the healthy run. */
final class Suspects {
  /** Loads within this factor count as equal. */
  private static final double LIKE_LOADS = 1.1;

  private static final int KINDS_PER_TIER = 3;

  /** Under a hash, each failure moves its flows onto other links, and so costs something else. */
  private static final int HASHED_PER_TIER = 4;

  private final Scenario scenario;
  private final Topology topology;
  private final TargetResolver targets;
  private final Map<List<Integer>, Long> bytesByPort = new HashMap<>();
  private final double[] bytesByDevice;

  Suspects(Scenario scenario, Stream<PortRow> healthyPorts) {
    this.scenario = scenario;
    topology = scenario.cluster().topology();
    targets = scenario.cluster().targets();
    bytesByDevice = new double[topology.devices()];
    healthyPorts.forEach(
        row -> {
          bytesByPort.put(List.of(row.device(), row.port()), row.wireBytes());
          bytesByDevice[row.device()] += (double) row.wireBytes();
        });
  }

  /** The tiers that a cluster has. Racks and single GPUs are left out: a node stands for them. */
  static List<String> tiersOf(Scenario scenario) {
    TargetResolver targets = scenario.cluster().targets();
    return TargetResolver.TIERS.stream()
        .filter(tier -> !List.of("gpu", "rack", "cube").contains(tier))
        .filter(
            tier -> tier.contains("-") ? !targets.linksOf(tier).isEmpty() : targets.count(tier) > 0)
        .toList();
  }

  /** The most loaded first. */
  List<Suspect> of(String tier) {
    return inOrder(tier).sorted(Comparator.comparingDouble(suspect -> -suspect.bytes())).toList();
  }

  /**
   * The idle ones first. Then one of each set that serves the same devices, and a second of each,
   * and so on.
   */
  List<Suspect> spread(String tier) {
    Multiset<Integer> seen = HashMultiset.create();
    return inOrder(tier)
        .map(
            suspect ->
                Map.entry(suspect.bytes() == 0 ? -1 : seen.add(suspect.serves(), 1), suspect))
        .sorted(Map.Entry.comparingByKey())
        .map(Map.Entry::getValue)
        .toList();
  }

  private Stream<Suspect> inOrder(String tier) {
    return tier.contains("-")
        ? targets.linksOf(tier).stream().map(this::ofLink)
        : IntStream.range(0, targets.count(tier)).mapToObj(index -> ofDevice(tier, index));
  }

  /**
   * The suspects of a tier in groups that should cost the same. The first of each stands for it;
   * the last group has all that are left.
   */
  List<List<Suspect>> alike(String tier) {
    List<List<Suspect>> groups = new ArrayList<>();
    boolean hashed =
        scenario.network().routing() == NetworkSpec.RoutingMode.ECMP
            && tier.matches(".*(spine|core|gateway).*");
    for (Suspect suspect : of(tier)) {
      boolean differs =
          groups.isEmpty()
              || hashed
              || groups.get(groups.size() - 1).get(0).bytes() > LIKE_LOADS * suspect.bytes();
      boolean firstIdle =
          suspect.bytes() == 0
              && !groups.isEmpty()
              && groups.get(groups.size() - 1).get(0).bytes() > 0;
      if (firstIdle
          || (differs
              && groups.size() < (hashed ? HASHED_PER_TIER : KINDS_PER_TIER)
              && (groups.isEmpty() || suspect.bytes() > 0))) {
        groups.add(new ArrayList<>());
      }
      groups.get(groups.size() - 1).add(suspect);
    }
    return groups;
  }

  private Suspect ofLink(Cable cable) {
    Link link = topology.plugged(cable.device(), cable.port());
    double bytes =
        hasNoRows(link.medium())
            ? nodeBytes(topology.homeNode(cable.device()))
            : (double)
                (bytesByPort.getOrDefault(List.of(cable.device(), cable.port()), 0L)
                    + bytesByPort.getOrDefault(List.of(link.peer(), link.peerPort()), 0L));
    return new Suspect(
        FaultType.LINK_DOWN,
        () -> targets.links().of(cable),
        cable.device(),
        cable.device(),
        bytes);
  }

  private Suspect ofDevice(String kind, int index) {
    String name = kind + "/" + index;
    List<Integer> devices = targets.devices(name);
    int first = devices.get(0);
    double bytes =
        topology.kind(first) == DeviceKind.NVSWITCH && hasNoRows(Medium.NVLINK)
            ? nodeBytes(topology.homeNode(first))
            : devices.stream().mapToDouble(device -> bytesByDevice[device]).sum();
    return new Suspect(
        first >= topology.gpus()
            ? FaultType.SWITCH_DOWN
            : kind.equals("gpu") ? FaultType.GPU_DOWN : FaultType.NODE_DOWN,
        () -> scenario.cluster().names().of(name),
        topology.kind(first) == DeviceKind.NVSWITCH ? topology.homeNode(first) : 0,
        topology.links(first).mapToInt(Link::peer).min().orElse(0),
        bytes);
  }

  /**
   * A run keeps no table of the ports within a flat node. Nodes that send alike over the fabric are
   * taken to work alike.
   */
  private boolean hasNoRows(Medium medium) {
    return medium.isScaleUp() && !topology.isRouted();
  }

  private double nodeBytes(int node) {
    return 1
        + topology
            .nodeMates(node * topology.gpusPerNode())
            .mapToDouble(gpu -> bytesByDevice[gpu])
            .sum();
  }
}
