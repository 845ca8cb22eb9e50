package weft.output.drawing;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.input.Words;
import weft.output.chart.Svg;
import weft.topology.DeviceKind;
import weft.topology.Lattice;
import weft.topology.Link;
import weft.topology.Medium;
import weft.topology.Slice;
import weft.topology.Topology;

/** A cluster in one picture: how its nodes are joined, and what is inside one. */
public final class ClusterDrawing {
  static final int WIDTH = 680;
  private static final int MOST_BOXES = 16;
  private static final int MOST_SINGLES = 32;
  private static final int TITLE_HEIGHT = 44;

  /** A part of the picture. */
  record Panel(String title, Svg svg, int height) {}

  private ClusterDrawing() {}

  public static String of(Topology topology, String title, String caption) {
    List<Panel> panels = topology.isDirect() ? direct(topology) : clos(topology);
    Svg svg =
        new Svg()
            .add("<g font-size='13'>")
            .text(12, 20, "start", title)
            .add("</g>")
            .text(12, 35, "start", caption);
    int top = TITLE_HEIGHT;
    for (Panel panel : panels) {
      svg.line(12, top, WIDTH - 12, top, "#ddd", 1)
          .heading(12, top + 15, panel.title())
          .place(0, top + 22, panel.svg());
      top += panel.height() + 28;
    }
    return svg.document(WIDTH, top, 1.5);
  }

  private static List<Panel> clos(Topology topology) {
    List<Panel> panels = new ArrayList<>();
    int unit =
        topology.nodesPerGroup().stream()
            .filter(nodes -> topology.nodes() >= 4 * nodes)
            .max(Comparator.naturalOrder())
            .orElse(1);
    int boxNodes = unit * ((topology.nodes() - 1) / unit / MOST_BOXES + 1);
    if (topology.nodes() > 1) {
      panels.add(
          new TierDrawing(
                  topology,
                  Stream.of(
                          DeviceKind.OCS,
                          DeviceKind.GATEWAY,
                          DeviceKind.CORE,
                          DeviceKind.SPINE,
                          DeviceKind.LEAF,
                          DeviceKind.GPU)
                      .map(kind -> row(topology, kind, boxNodes))
                      .toList())
              .panel("The scale-out fabric"));
    }
    if (topology.gpusPerNode() > 1 || topology.nodes() == 1) {
      panels.add(node(topology));
    }
    if (topology.count(DeviceKind.STORAGE) > 0) {
      panels.add(frontEnd(topology));
    }
    return panels;
  }

  private static Panel frontEnd(Topology topology) {
    List<Integer> tier =
        Stream.concat(
                devices(topology, DeviceKind.HOST).stream(),
                devices(topology, DeviceKind.STORAGE).stream())
            .toList();
    int hosts = topology.count(DeviceKind.HOST);
    int each = (hosts - 1) / MOST_BOXES + 1;
    List<TierDrawing.Row> rows =
        new ArrayList<>(
            List.of(
                new TierDrawing.Row(
                    "host, storage", tier, i -> i < hosts ? i / each : MOST_BOXES, 1)));
    while (!tier.isEmpty()) {
      int last = topology.kind(tier.get(0)) == DeviceKind.FRONT ? tier.get(tier.size() - 1) : 0;
      tier =
          tier.stream()
              .flatMap(topology::links)
              .map(Link::peer)
              .filter(peer -> peer > last && topology.kind(peer) == DeviceKind.FRONT)
              .distinct()
              .sorted()
              .toList();
      rows.add(0, TierDrawing.Row.inRuns("front", tier));
    }
    return new TierDrawing(topology, rows).panel("The front-end network; the last box is storage");
  }

  private static TierDrawing.Row row(Topology topology, DeviceKind kind, int boxNodes) {
    List<Integer> devices = devices(topology, kind);
    if (kind == DeviceKind.GPU && topology.gpusPerNode() > 1) {
      return new TierDrawing.Row(
          "node",
          devices,
          gpu -> topology.nodeOf(gpu) / (topology.nodes() <= MOST_SINGLES ? 1 : boxNodes),
          topology.gpusPerNode());
    }
    return new TierDrawing.Row(
        Words.of(kind),
        devices,
        i -> devices.size() <= MOST_SINGLES ? i : topology.homeNode(devices.get(i)) / boxNodes,
        1);
  }

  private static Panel node(Topology topology) {
    List<Integer> gpus = topology.nodeMates(0).boxed().toList();
    String title = topology.nodes() == 1 ? "The node" : "Each node";
    if (topology.count(DeviceKind.NVSWITCH) == 0) {
      return CircleDrawing.panel(
          title + ", whose GPUs are wired to each other", topology, gpus.size(), 1);
    }
    Map<Boolean, List<Integer>> switches =
        devices(topology, DeviceKind.NVSWITCH).stream()
            .limit(topology.domainOf(0).graph().switches())
            .collect(
                Collectors.partitioningBy(
                    device ->
                        topology.links(device).noneMatch(link -> link.peer() < topology.gpus())));
    return new TierDrawing(
            topology,
            List.of(
                TierDrawing.Row.inRuns("nvswitch, upper", switches.getOrDefault(true, List.of())),
                TierDrawing.Row.inRuns("nvswitch", switches.getOrDefault(false, List.of())),
                TierDrawing.Row.inRuns("gpu", gpus)))
        .panel(title);
  }

  private static List<Panel> direct(Topology topology) {
    Optional<Lattice> lattice = topology.domainOf(0).lattice();
    if (lattice.isEmpty()) {
      int boxGpus = topology.gpusPerNode() * ((topology.nodes() - 1) / MOST_SINGLES + 1);
      return List.of(
              CircleDrawing.panel(
                  "The links between groups of GPUs, " + boxGpus + " to a dot",
                  topology,
                  topology.gpus(),
                  boxGpus),
              CircleDrawing.panel("Each group", topology, (int) topology.nodeMates(0).count(), 1))
          .subList(0, topology.gpusPerNode() > 1 ? 2 : 1);
    }
    Panel grid = LatticeDrawing.panel(lattice.get());
    if (topology.count(DeviceKind.OCS) == 0) {
      return List.of(grid);
    }
    int boxChips = Slice.CUBE_CHIPS * ((topology.gpus() - 1) / Slice.CUBE_CHIPS / MOST_BOXES + 1);
    return List.of(
        grid,
        new TierDrawing(
                topology,
                List.of(
                    new TierDrawing.Row(
                        "ocs",
                        devices(topology, DeviceKind.OCS),
                        i -> i * Lattice.DIMENSIONS / topology.count(DeviceKind.OCS),
                        1),
                    new TierDrawing.Row(
                        "cube",
                        devices(topology, DeviceKind.GPU),
                        chip -> chip / boxChips,
                        Slice.CUBE_CHIPS)))
            .panel(
                "The pod: each cube has two fibres to every OCS, which are grouped by dimension"));
  }

  private static List<Integer> devices(Topology topology, DeviceKind kind) {
    return IntStream.range(topology.first(kind), topology.first(kind) + topology.count(kind))
        .boxed()
        .toList();
  }

  static String colourOf(Medium medium) {
    return switch (medium) {
      case NVLINK -> "#1a9c6b";
      case FIBRE -> "#b23fa5";
      case LONG_HAUL -> "#c23b3b";
      default -> "#1f6fd0";
    };
  }
}
