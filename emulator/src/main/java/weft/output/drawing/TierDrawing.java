package weft.output.drawing;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.input.Words;
import weft.output.chart.Svg;
import weft.topology.Medium;
import weft.topology.Topology;

/** Rows of boxes, with a line wherever links join two of them. */
final class TierDrawing {
  private static final int LEFT = 104;
  private static final int ROW_HEIGHT = 62;
  private static final int BOX_HEIGHT = 14;
  private static final int MOST_RUNS = 18;

  private final Topology topology;
  private final List<Row> rows;
  private final Map<Integer, Box> boxOf = new HashMap<>();
  private final List<Box> boxes = new ArrayList<>();

  /**
   * Some devices of one tier.
   *
   * @param groupOf the box of the device at each position
   * @param unit how many devices count as one of {@code name}
   */
  record Row(String name, List<Integer> devices, IntUnaryOperator groupOf, int unit) {
    /** Gives each device a box or, if they are many, each of some equal ranges of devices. */
    static Row inRuns(String name, List<Integer> devices) {
      int least = (devices.size() - 1) / MOST_RUNS + 1;
      int run =
          IntStream.rangeClosed(least, 2 * least)
              .filter(size -> devices.size() % size == 0)
              .findFirst()
              .orElse(least);
      return new Row(name, devices, i -> i / run, 1);
    }

    int count(int members) {
      return (members - 1) / unit + 1;
    }
  }

  private record Box(int row, double x, double width, String label) {
    double y() {
      return 20 + (double) row * ROW_HEIGHT;
    }
  }

  private record Wire(Box one, Box other, Medium medium) {}

  TierDrawing(Topology topology, List<Row> allRows) {
    this.topology = topology;
    this.rows = allRows.stream().filter(row -> !row.devices().isEmpty()).toList();
    for (int r = 0; r < rows.size(); r++) {
      Row row = rows.get(r);
      List<List<Integer>> groups =
          List.copyOf(
              IntStream.range(0, row.devices().size())
                  .boxed()
                  .collect(
                      Collectors.groupingBy(
                          row.groupOf()::applyAsInt,
                          TreeMap::new,
                          Collectors.mapping(row.devices()::get, Collectors.toList())))
                  .values());
      double room = (ClusterDrawing.WIDTH - LEFT - 12.0) / groups.size();
      boolean single = groups.size() == row.count(row.devices().size());
      for (int i = 0; i < groups.size(); i++) {
        Box box =
            new Box(
                r,
                LEFT + (i + 0.5) * room,
                Math.min(44, room - 3),
                single ? Integer.toString(i) : "\u00d7" + row.count(groups.get(i).size()));
        boxes.add(box);
        groups.get(i).forEach(device -> boxOf.put(device, box));
      }
    }
  }

  ClusterDrawing.Panel panel(String title) {
    Map<Wire, Long> wires = new LinkedHashMap<>();
    for (Row row : rows) {
      for (int device : row.devices()) {
        Box own = Objects.requireNonNull(boxOf.get(device));
        topology
            .links(device)
            .filter(link -> link.peer() > device && boxOf.containsKey(link.peer()))
            .forEach(
                link ->
                    wires.merge(
                        new Wire(
                            own, Objects.requireNonNull(boxOf.get(link.peer())), link.medium()),
                        (long) link.width(),
                        Long::sum));
      }
    }
    wires
        .keySet()
        .removeIf(
            wire ->
                wire.one().row() == wire.other().row()
                    && (wire.one().equals(wire.other()) || topology.isDirect()));
    Svg svg = new Svg();
    wires.keySet().stream()
        .collect(
            Collectors.groupingBy(
                wire -> wire.one().row() + wire.other().row(), TreeMap::new, Collectors.toList()))
        .forEach((level, between) -> drawWires(svg, level, between, wires));
    for (Box box : boxes) {
      svg.add(
              "<rect x='%.1f' y='%.1f' width='%.1f' height='%d' rx='2' fill='#f3f6fa' stroke='#556'"
                  + " stroke-width='0.6'/>",
              box.x() - box.width() / 2, box.y() - BOX_HEIGHT / 2.0, box.width(), BOX_HEIGHT)
          .add("<g font-size='8'>")
          .text(box.x(), box.y() + 3, "middle", box.label())
          .add("</g>");
    }
    for (int r = 0; r < rows.size(); r++) {
      svg.text(
          12,
          23 + (double) r * ROW_HEIGHT,
          "start",
          Words.count(rows.get(r).count(rows.get(r).devices().size())) + " " + rows.get(r).name());
    }
    return new ClusterDrawing.Panel(title, svg, 32 + (rows.size() - 1) * ROW_HEIGHT);
  }

  /** {@code level} is odd between two rows, and even within one. */
  private static void drawWires(Svg svg, int level, List<Wire> between, Map<Wire, Long> links) {
    LongSummaryStatistics counts =
        between.stream().mapToLong(wire -> links.getOrDefault(wire, 0L)).summaryStatistics();
    double boldest = Math.min(2, 5 / Math.sqrt(between.size()));
    for (Wire wire : between) {
      double width = Math.max(0.1, boldest * links.getOrDefault(wire, 0L) / counts.getMax());
      double fromY =
          wire.one().y() + Math.signum(wire.other().row() - wire.one().row()) * BOX_HEIGHT / 2;
      double toY = wire.one().y() + wire.other().y() - fromY;
      svg.add(
          "<path d='M%.1f %.1fQ%.1f %.1f %.1f %.1f' fill='none' stroke='%s' stroke-width='%.2f'/>",
          wire.one().x(),
          fromY,
          (wire.one().x() + wire.other().x()) / 2,
          (fromY + toY) / 2 - (level % 2 == 0 ? 38 : 0),
          wire.other().x(),
          toY,
          ClusterDrawing.colourOf(wire.medium()),
          width);
    }
    svg.add("<g fill='%s'>", ClusterDrawing.colourOf(between.get(0).medium()))
        .text(
            12,
            23 + level * ROW_HEIGHT / 2.0 - (level % 2 == 0 ? 13 : 0),
            "start",
            Words.count(counts.getSum()) + " links")
        .add("</g>");
  }
}
