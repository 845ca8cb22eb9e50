package weft.formats.cluster;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.fault.Cable;
import weft.fault.DeviceAliases;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.fault.Target;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.Words;
import weft.topology.DeviceKind;
import weft.topology.DirectNetwork;
import weft.topology.DomainWirings;
import weft.topology.Graph;
import weft.topology.Link;
import weft.topology.LinkSpec;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.topology.listed.ListedFabric;
import weft.units.Bandwidth;
import weft.units.Time;

/** Numbers a {@link Netlist}'s devices as Weft does, and builds its topology. */
public final class TopologyAssembler {

  private static final int MOST_IN_A_DIRECT_NETWORK = 8192;

  private final Netlist netlist;
  private final int width;
  private final List<Netlist.Part> gpus;
  private final Map<Netlist.Part, Integer> devices = new HashMap<>();
  private final Map<String, String> names = new LinkedHashMap<>();
  private final Map<Double, List<Cable>> lossy = new TreeMap<>();
  private final NodeOrder order;
  private final Set<String> leftOut = new HashSet<>();
  private final Map<Integer, List<Integer>> portNumbers = new HashMap<>();

  /** The links to what is no part of the cluster. */
  private final List<Netlist.Edge> strayEdges = new ArrayList<>();

  /** The GPUs and the NICs of a node, and how hosts become nodes. */
  public record NodeShape(int width, int nics, HostLayout layout) {}

  /** Puts the GPUs in order. Each adapter of a fabric brings the GPUs that share it. */
  public TopologyAssembler(
      Netlist netlist,
      NodeShape node,
      double oversubscription,
      IntSupplier radix,
      Consumer<String> warnings) {
    this.netlist = netlist;
    width = node.width;
    netlist.completion.run(node.nics, oversubscription, radix);
    if (node.nics < width && !netlist.switches.isEmpty()) {
      netlist.hosts.replaceAll(host -> host.withGpusPerNic(width / node.nics));
    }
    order = new NodeOrder(netlist, width, node.layout, warnings);
    gpus = order.gpus();
    if (gpus.size() > Netlist.MOST_GPUS) {
      throw new BadInputException(
          netlist.file.name(),
          "the cluster is over the limit of " + Words.count(Netlist.MOST_GPUS) + " GPUs");
    }
  }

  public int gpus() {
    return gpus.size();
  }

  /** Whether the file gives only nodes, and leaves the fabric to the preset. */
  public boolean hasNoLinks() {
    return netlist.edges.isEmpty();
  }

  /** Whether its GPUs forward for each other. */
  public boolean isDirect() {
    return !hasNoLinks() && netlist.switches.isEmpty();
  }

  /** Keeps the first GPUs, and leaves out the rest with their links. */
  public void keep(int count) {
    gpus.subList(count, gpus.size()).clear();
    for (int gpu = 0; gpu < count; gpu++) {
      number(gpus.get(gpu), gpu, "gpu/" + gpu);
    }
    order.name(devices, this::name);
    Set<Netlist.Part> dropped =
        Stream.concat(
                netlist.others.stream(),
                netlist.hosts.stream().flatMap(host -> host.gpus().stream()))
            .filter(part -> !devices.containsKey(part))
            .collect(Collectors.toSet());
    dropped.forEach(part -> leftOut.addAll(part.names));
    netlist.edges.removeIf(
        edge ->
            (dropped.contains(edge.one()) || dropped.contains(edge.other()))
                && strayEdges.add(edge));
  }

  /** The speed of a typical GPU's link and the shortest latency, where the file gives them. */
  public LinkSpec usual(Supplier<Bandwidth> speed, Supplier<Time> latency) {
    Map<Long, Long> bySpeed =
        netlist.edges.stream()
            .filter(edge -> isGpu(edge.one()) || isGpu(edge.other()))
            .collect(
                Collectors.groupingBy(
                    edge -> edge.speed().orElseGet(speed).bitsPerSecond(),
                    TreeMap::new,
                    Collectors.counting()));
    return new LinkSpec(
        bySpeed.entrySet().stream()
            .max(Map.Entry.comparingByValue())
            .map(most -> new Bandwidth(most.getKey()))
            .orElseGet(speed),
        netlist.edges.stream()
            .map(edge -> edge.latency().orElseGet(latency))
            .min(Comparator.comparingLong(Time::ps))
            .orElseGet(latency));
  }

  /** {@code usual} supplies what the file does not say of a link. */
  public Topology fabric(Graph node, LinkSpec usual) {

    int firstSwitch = gpus.size() + ((gpus.size() - 1) / width + 1) * node.switches();
    Map<DeviceKind, Integer> tiers =
        numberSwitches(
            new FabricAdjacency(netlist, gpus.stream().filter(gpu -> gpu.hasNic).toList())
                .switchesByTier(),
            firstSwitch);
    List<List<ListedFabric.End>> ends =
        Stream.<List<ListedFabric.End>>generate(() -> new ArrayList<>(0))
            .limit((long) firstSwitch + netlist.switches.size())
            .toList();
    // In this order a switch's ports lead down first, as in a Clos.
    for (Netlist.Edge edge :
        netlist.edges.stream()
            .sorted(
                Comparator.comparingInt(
                        (Netlist.Edge each) -> Math.min(device(each.one()), device(each.other())))
                    .thenComparingInt(each -> Math.max(device(each.one()), device(each.other()))))
            .toList()) {
      int one = device(edge.one());
      int other = device(edge.other());
      noteErrors(edge, new Cable(one, ends.get(one).size(), Cable.WHOLE));
      for (int end = 0; end < edge.ports().size(); end++) {
        portNumbers
            .computeIfAbsent(end == 0 ? one : other, key -> new ArrayList<>())
            .add(edge.ports().get(end));
      }
      ends.get(one)
          .add(
              new ListedFabric.End(
                  new Link(other, ends.get(other).size(), Medium.FABRIC, 1),
                  spec(edge, edge.other(), usual)));
      ends.get(other)
          .add(
              new ListedFabric.End(
                  new Link(one, ends.get(one).size() - 1, Medium.FABRIC, 1),
                  spec(edge, edge.one(), usual)));
    }
    return new ListedFabric(gpus.size(), node, tiers, ends, usual.speed());
  }

  /** Parallel links become one bundle. */
  public Topology direct(LinkSpec usual) {
    if (gpus.size() > MOST_IN_A_DIRECT_NETWORK) {
      throw new BadInputException(
          netlist.file.name(),
          "without switches a cluster has at most "
              + Words.count(MOST_IN_A_DIRECT_NETWORK)
              + " GPUs");
    }
    Map<Set<Integer>, List<Netlist.Edge>> bundles =
        netlist.edges.stream()
            .collect(
                Collectors.groupingBy(
                    edge -> Set.of(device(edge.one()), device(edge.other())),
                    LinkedHashMap::new,
                    Collectors.toList()));
    Graph graph;
    try {
      graph =
          DomainWirings.listed(
              gpus.size(),
              bundles.values().stream()
                  .map(
                      edges ->
                          new DomainWirings.Pair(
                              device(edges.get(0).one()),
                              device(edges.get(0).other()),
                              edges.size()))
                  .toList());
    } catch (BadValueException e) {
      throw e.at(netlist.file.name(), "impossible shape");
    }
    Map<Set<Integer>, LinkSpec> specs = new HashMap<>();
    bundles.forEach(
        (pair, edges) -> {
          int from = device(edges.get(0).one());
          int port =
              IntStream.range(0, graph.ports(from))
                  .filter(
                      each -> pair.contains(Objects.requireNonNull(graph.link(from, each)).peer()))
                  .findFirst()
                  .orElseThrow();
          IntStream.range(0, edges.size())
              .forEach(member -> noteErrors(edges.get(member), new Cable(from, port, member)));
          List<LinkSpec> each = edges.stream().map(edge -> spec(edge, edge.one(), usual)).toList();
          specs.put(
              pair,
              new LinkSpec(
                  new Bandwidth(
                      each.stream().mapToLong(spec -> spec.speed().bitsPerSecond()).sum()
                          / each.size()),
                  new Time(
                      each.stream().mapToLong(spec -> spec.latency().ps()).max().orElseThrow())));
        });
    return DirectNetwork.listed(graph, width, specs);
  }

  /** The file's names for the devices of the topology that has been built. */
  public DeviceAliases aliases(Topology topology) {
    for (Netlist.Edge edge : strayEdges) {
      for (int end = 0; end < edge.ports().size(); end++) {
        Integer device = devices.get(end == 0 ? edge.one() : edge.other());
        if (device != null) {
          leftOut.add(topology.name(device) + "[" + edge.ports().get(end) + "]");
        }
      }
    }
    return new DeviceAliases(names, netlist.hasNames, portNumbers, leftOut);
  }

  /** The links that lose packets from the start, by their rate. */
  public List<Fault> faults() {
    return lossy.entrySet().stream()
        .map(
            rate ->
                Fault.fromTheStart(
                    FaultType.LINK_ERRORS,
                    new Target(
                        rate.getValue().size() + " of the file's links",
                        rate.getValue(),
                        List.of()),
                    rate.getKey()))
        .toList();
  }

  private Map<DeviceKind, Integer> numberSwitches(
      Map<DeviceKind, List<Netlist.Part>> byKind, int firstSwitch) {

    Map<DeviceKind, Integer> tiers = new EnumMap<>(DeviceKind.class);
    int next = firstSwitch;
    for (Map.Entry<DeviceKind, List<Netlist.Part>> tier : byKind.entrySet()) {
      tiers.put(tier.getKey(), tier.getValue().size());
      for (int index = 0; index < tier.getValue().size(); index++) {
        number(tier.getValue().get(index), next++, Words.of(tier.getKey()) + "/" + index);
      }
    }
    return tiers;
  }

  private void number(Netlist.Part part, int device, String name) {
    devices.put(part, device);
    part.names.forEach(alias -> name(alias, name));
  }

  /** An empty name says that the alias is of nothing in the cluster. */
  private void name(String alias, String name) {
    if (name.isEmpty()) {
      leftOut.add(alias);
    } else {
      names.merge(alias, name, (old, next) -> old.equals(next) ? old : "");
    }
  }

  private boolean isGpu(Netlist.Part part) {
    return devices.getOrDefault(part, Integer.MAX_VALUE) < gpus.size();
  }

  private int device(Netlist.Part part) {
    return Objects.requireNonNull(devices.get(part));
  }

  private void noteErrors(Netlist.Edge edge, Cable cable) {
    if (edge.errorRate() > 0) {
      lossy.computeIfAbsent(edge.errorRate(), rate -> new ArrayList<>()).add(cable);
    }
  }

  private static LinkSpec spec(Netlist.Edge edge, Netlist.Part to, LinkSpec usual) {
    return new LinkSpec(
        edge.speed().orElse(usual.speed()),
        new Time(edge.latency().orElse(usual.latency()).ps() + to.latencyPs));
  }
}
