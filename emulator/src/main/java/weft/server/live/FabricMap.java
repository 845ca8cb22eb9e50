package weft.server.live;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.core.PortFigure;
import weft.fault.DeviceNames;
import weft.fault.HealthTimeline;
import weft.fault.LinkState;
import weft.fault.TargetResolver;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.spec.Scenario;
import weft.server.http.RefusedRequestException;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.Slice;
import weft.topology.Topology;

/**
 * A cluster's heat at one time, at three scales: all of it by device, a pod or device by port, and
 * one link. A state is 0 for healthy, 1 for impaired and 2 for down.
 */
public final class FabricMap {
  private static final int IMPAIRED = 1;
  private static final int DOWN = 2;
  private static final String POD = "pod/";
  private static final String NODE = "node";

  private static final int SWITCHES_PER_TRAY = 2;

  private final Topology topology;
  private final TargetResolver targets;
  private final DeviceNames names;
  private final HealthTimeline health;
  private final PortLoads portLoads;
  private final long nowPs;
  private final int nodesPerPod;

  /**
   * A pod is a group of leaves and spines under the cores. With no cores it is a set of leaves, and
   * in a TPU pod a cube.
   */
  private final int firstAbovePods;

  /** A pod, or with no name the switches above all pods. */
  public record Zone(String name, List<Strip> strips) {}

  /** The devices of one kind in a zone. In a rack, {@code perTray} of them are on each tray. */
  public record Strip(
      String kind, int[] indices, double[] values, int[] states, @Nullable Integer perTray) {}

  /**
   * A device's ports that are plugged in, of which the first {@code downlinks} lead down. {@code
   * numbers} are those on its panel.
   */
  public record Row(
      String name,
      int state,
      int downlinks,
      int[] ports,
      int[] numbers,
      List<String> peers,
      double[] out,
      double[] in,
      int[] states) {}

  /**
   * Some devices, their pod, and the positions of the faults that ever strike them. A rack or a
   * cube comes in its own shape too.
   */
  public record Detail(
      String pod,
      List<Row> rows,
      int[] faults,
      @Nullable List<Zone> rack,
      TorusMap.@Nullable Chips torus,
      List<PortLoads.HotPort> hotPorts) {}

  /** The whole cluster, in zones or as a torus. */
  public record Overview(List<Zone> zones, TorusMap.@Nullable Chips torus) {}

  /** A link, with every figure of both its directions. */
  public record LinkDetail(
      String name,
      String from,
      String to,
      int state,
      double speed,
      double errorRate,
      Map<String, Double> out,
      Map<String, Double> in,
      int[] faults) {}

  FabricMap(Scenario scenario, HealthTimeline health, PortLoads portLoads, long nowPs) {
    this.topology = scenario.cluster().topology();
    this.targets = scenario.cluster().targets();
    this.names = scenario.cluster().names();
    this.health = health;
    this.portLoads = portLoads;
    this.nowPs = nowPs;
    List<Integer> groups = topology.nodesPerGroup();
    boolean hasCores =
        topology.count(DeviceKind.CORE) > 0
            || (topology.opticalTier().isPresent() && topology.count(DeviceKind.SPINE) > 0);
    firstAbovePods = topology.first(hasCores ? DeviceKind.CORE : DeviceKind.SPINE);
    nodesPerPod = groups.get(hasCores ? 1 : 0);
  }

  /** Every switch and node, or every chip of a torus. */
  public Overview overview(PortFigure figure) {
    Optional<TorusMap.Chips> torus = new TorusMap(topology, this).of(gpu -> true, figure);
    if (torus.isPresent() || !hasRacks()) {
      return new Overview(
          torus.isPresent() ? above(figure, DeviceKind.OCS) : pods(figure), torus.orElse(null));
    }
    return new Overview(
        Stream.concat(
                above(figure, DeviceKind.OCS, DeviceKind.CORE, DeviceKind.SPINE, DeviceKind.LEAF)
                    .stream(),
                IntStream.range(0, topology.nodes()).mapToObj(node -> rack(node, figure)))
            .toList(),
        null);
  }

  /** The zone of all switches of some kinds, if there are any. */
  private List<Zone> above(PortFigure figure, DeviceKind... kinds) {
    List<Strip> strips =
        Stream.of(kinds)
            .filter(kind -> topology.count(kind) > 0)
            .map(
                kind ->
                    strip(
                        kind,
                        IntStream.range(
                            topology.first(kind), topology.first(kind) + topology.count(kind)),
                        figure,
                        null))
            .toList();
    return strips.isEmpty() ? List.of() : List.of(new Zone("", strips));
  }

  private String rackName(int node) {
    return (targets.count("rack") == topology.nodes() ? "rack/" : "node/") + node;
  }

  /** The place of anything that a fault can name, as a user types it. */
  public MapPlace find(String typed) {
    return MapPlace.of(typed, targets, names);
  }

  /** Whether each node is a rack of trays under its NVSwitches. */
  private boolean hasRacks() {
    return topology.gpusPerNode() > Topology.LARGEST_SERVER_GPUS
        && topology.nvSwitchesPerNode() > 0;
  }

  private Zone rack(int node, PortFigure figure) {
    int first = topology.first(DeviceKind.NVSWITCH) + node * topology.nvSwitchesPerNode();
    return new Zone(
        rackName(node),
        List.of(
            strip(
                DeviceKind.NVSWITCH,
                IntStream.range(first, first + topology.nvSwitchesPerNode()),
                figure,
                SWITCHES_PER_TRAY),
            strip(
                DeviceKind.GPU,
                topology.nodeMates(node * topology.gpusPerNode()),
                figure,
                Topology.GPUS_PER_TRAY)));
  }

  private Strip strip(
      DeviceKind kind, IntStream members, PortFigure figure, @Nullable Integer perTray) {
    int[] devices = members.toArray();
    return new Strip(
        Words.of(kind),
        IntStream.of(devices).map(device -> device - topology.first(kind)).toArray(),
        IntStream.of(devices).mapToDouble(device -> sum(figure, cellsOf(device))).toArray(),
        IntStream.of(devices).map(this::stateOf).toArray(),
        perTray);
  }

  private List<Zone> pods(PortFigure figure) {
    Map<Integer, Map<DeviceKind, List<Integer>>> switches =
        switches()
            .boxed()
            .collect(
                Collectors.groupingBy(
                    this::podOf,
                    TreeMap::new,
                    Collectors.groupingBy(
                        topology::kind,
                        () -> new TreeMap<>(Comparator.<DeviceKind>reverseOrder()),
                        Collectors.toList())));
    IntStream.rangeClosed(0, (topology.nodes() - 1) / nodesPerPod)
        .forEach(pod -> switches.putIfAbsent(pod, Map.of()));
    List<Zone> zones = new ArrayList<>();
    switches.forEach(
        (pod, byKind) -> {
          List<Strip> strips = new ArrayList<>();
          byKind.forEach(
              (kind, devices) ->
                  strips.add(
                      strip(kind, devices.stream().mapToInt(Integer::intValue), figure, null)));
          if (pod >= 0) {
            strips.add(nodes(pod, figure));
          }
          zones.add(new Zone(pod < 0 ? "" : POD + pod, strips));
        });
    return zones;
  }

  /** The ports of a pod's switches, of a node's GPUs, or of one device. */
  public Detail detail(String name, PortFigure figure) {
    List<Integer> devices =
        name.startsWith(POD)
            ? (topology.nicPorts() == 0 ? IntStream.range(0, topology.gpus()) : switches())
                .filter(device -> name.equals(POD + podOf(device)))
                .boxed()
                .toList()
            : devices(name);
    if (devices.isEmpty()) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN, "there is no " + Words.quote(name));
    }
    int pod = podOf(devices.get(0));
    int[] faults =
        devices.stream()
            .flatMapToInt(
                device ->
                    health.faultyPorts(device).stream()
                        .flatMapToInt(port -> health.faultsOn(device, port)))
            .distinct()
            .toArray();
    boolean several = devices.size() > 1 && devices.get(0) < topology.gpus();
    boolean isRack =
        several
            && hasRacks()
            && topology.nodeOf(devices.get(0)) == topology.nodeOf(devices.get(devices.size() - 1));
    return new Detail(
        hasRacks()
            ? (devices.get(0) < topology.first(DeviceKind.LEAF)
                ? rackName(topology.homeNode(devices.get(0)))
                : "")
            : topology.slice().isPresent() && devices.get(0) < topology.gpus()
                ? "cube/" + devices.get(0) / Slice.CUBE_CHIPS
                : pod < 0 ? "" : POD + pod,
        devices.stream().map(device -> row(device, figure)).toList(),
        faults,
        isRack ? List.of(rack(topology.nodeOf(devices.get(0)), figure)) : null,
        devices.size() > Topology.LARGEST_SERVER_GPUS
            ? new TorusMap(topology, this).of(Set.copyOf(devices)::contains, figure).orElse(null)
            : null,
        portLoads.hottest(names, Set.copyOf(devices)::contains));
  }

  /** The link at one of a device's ports. */
  public LinkDetail link(String name, int port) {
    int device = devices(name).get(0);
    Link link = port < topology.ports(device) ? topology.link(device, port) : null;
    if (link == null) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN, name + " has no link at port " + port);
    }
    return new LinkDetail(
        targets.links().of(device, port),
        topology.name(device),
        topology.name(link.peer()),
        stateOf(device, port),
        health.state(device, port, nowPs).speed(),
        health.state(device, port, nowPs).errorRate(),
        figures(portLoads.cell(device, port)),
        figures(portLoads.cell(link.peer(), link.peerPort())),
        health.faultsOn(device, port).distinct().toArray());
  }

  private List<Integer> devices(String name) {
    try {
      return targets.devices(name);
    } catch (BadValueException e) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN, String.valueOf(e.getMessage()));
    }
  }

  private IntStream switches() {
    return IntStream.range(topology.first(DeviceKind.LEAF), topology.devices());
  }

  private int podOf(int device) {
    return device >= firstAbovePods ? -1 : topology.homeNode(device) / nodesPerPod;
  }

  /** A node shows its NICs, or its NVLinks where it is alone. */
  private Strip nodes(int pod, PortFigure figure) {
    int[] nodes =
        IntStream.range(pod * nodesPerPod, Math.min(topology.nodes(), (pod + 1) * nodesPerPod))
            .toArray();
    IntFunction<IntStream> gpus = node -> topology.nodeMates(node * topology.gpusPerNode());
    IntFunction<LongStream> cells =
        node ->
            topology.nodes() == 1 || topology.isDirect()
                ? gpus.apply(node).boxed().flatMapToLong(this::cellsOf)
                : gpus.apply(node)
                    .mapToLong(gpu -> portLoads.cell(topology.nicOwner(gpu), Topology.NIC_PORT));
    return new Strip(
        NODE,
        nodes,
        IntStream.of(nodes).mapToDouble(node -> sum(figure, cells.apply(node))).toArray(),
        IntStream.of(nodes)
            .map(node -> gpus.apply(node).map(this::stateOf).max().orElse(0))
            .toArray(),
        null);
  }

  private Row row(int device, PortFigure figure) {
    int[] ports = plugged(device).toArray();
    List<Link> links =
        IntStream.of(ports).mapToObj(port -> topology.plugged(device, port)).toList();
    return new Row(
        topology.name(device),
        stateOf(device),
        (int) links.stream().filter(link -> link.peer() < device).count(),
        ports,
        IntStream.of(ports).map(port -> names.portNumber(device, port)).toArray(),
        links.stream().map(link -> topology.name(link.peer())).toList(),
        IntStream.of(ports).mapToDouble(port -> figure.of(portLoads.cell(device, port))).toArray(),
        links.stream()
            .mapToDouble(link -> figure.of(portLoads.cell(link.peer(), link.peerPort())))
            .toArray(),
        IntStream.of(ports).map(port -> stateOf(device, port)).toArray());
  }

  private IntStream plugged(int device) {
    return IntStream.range(0, topology.ports(device))
        .filter(port -> topology.link(device, port) != null);
  }

  private LongStream cellsOf(int device) {
    return IntStream.range(0, topology.ports(device))
        .mapToLong(port -> portLoads.cell(device, port));
  }

  double figureOf(int device, int port, PortFigure figure) {
    return figure.of(portLoads.cell(device, port));
  }

  int stateOf(int device) {
    Set<Integer> struck = health.faultyPorts(device);
    if (struck.stream().allMatch(port -> stateOf(device, port) == 0)) {
      return 0;
    }
    return plugged(device).allMatch(port -> stateOf(device, port) == DOWN) ? DOWN : IMPAIRED;
  }

  int stateOf(int device, int port) {
    LinkState state = health.state(device, port, nowPs);
    return state.down() ? DOWN : state.equals(LinkState.HEALTHY) ? 0 : IMPAIRED;
  }

  /**
   * A device's figure: the mean utilisation of its ports, their longest queue, or their sum;
   * negative if none was measured.
   */
  private static double sum(PortFigure figure, LongStream cells) {
    DoubleSummaryStatistics ports =
        cells.mapToDouble(figure::of).filter(value -> value >= 0).summaryStatistics();
    return ports.getCount() == 0
        ? -1
        : switch (figure) {
          case UTILISATION -> Math.rint(ports.getAverage() * 1000) / 1000;
          case QUEUE -> Math.max(0, ports.getMax());
          case PAUSES, DROPS -> ports.getSum();
        };
  }

  private static Map<String, Double> figures(long cell) {
    return Stream.of(PortFigure.values())
        .collect(Collectors.toMap(Words::of, figure -> figure.of(cell)));
  }
}
