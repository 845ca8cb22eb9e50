package weft.output.report;

import com.google.common.base.Preconditions;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import weft.input.Words;
import weft.output.chart.Svg;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.units.Bytes;

/**
 * How busy each port was: a grid for each kind of device. In a large one a cell is its busiest
 * port.
 */
final class HeatMap {
  private static final int WIDTH = 680;
  private static final int LEFT = 58;
  private static final int MOST_COLUMNS = 128;
  private static final int MOST_ROWS = 32;
  private static final double TALLEST_CELL = 12;

  private static final List<String> SHADES =
      List.of(
          "#dbe8f6", "#a9cbe8", "#6fb0c9", "#8fc48a", "#f0d35b", "#f0a23c", "#e0602b", "#b3201f");

  private final Map<DeviceKind, List<PortLoad>> byKind = new EnumMap<>(DeviceKind.class);
  private final Set<String> blamed = new HashSet<>();

  /** From the names of an imported fabric to those that give a kind and a number. */
  private final Map<String, String> ownNames = new HashMap<>();

  private record PortLoad(
      int device, int port, String name, String peer, double load, String queue) {}

  HeatMap(StoredRun run) {
    run.result().explanations().stream()
        .flatMap(each -> each.findings().stream())
        .forEach(finding -> blamed.addAll(portsOf(finding.target())));
    run.rows("names.csv", row -> ownNames.put(row.get("name_in_file"), row.get("device")));
    run.rows("ports.csv", row -> add(row, run.result().timeUs()));
  }

  Optional<String> svg() {
    Svg svg = new Svg().text(LEFT, 14, "start", "Share of the run that a port sent for:");
    for (int shade = 0; shade < SHADES.size(); shade++) {
      svg.add(
          "<rect x='%d' y='6' width='20' height='10' fill='%s'/>",
          260 + 20 * shade, SHADES.get(shade));
    }
    svg.text(256, 14, "end", "0")
        .text(424, 14, "start", "100%. Ports go down; grey is idle, a frame is blamed.");
    double top = 24;
    for (Map.Entry<DeviceKind, List<PortLoad>> kind : byKind.entrySet()) {
      top = draw(svg, Words.of(kind.getKey()), kind.getValue(), top) + 22;
    }
    return byKind.isEmpty() ? Optional.empty() : Optional.of(svg.document(WIDTH, (int) top, 1.4));
  }

  private void add(TableRow row, double runUs) {
    String name = ownNames.getOrDefault(row.get("device"), row.get("device"));
    int slash = name.indexOf('/');
    Preconditions.checkArgument(slash > 0);

    int device = Integer.parseUnsignedInt(name.substring(slash + 1));
    int port = Integer.parseUnsignedInt(row.get("port"));
    Preconditions.checkArgument((device | port) >>> Integer.bitCount(Topology.MOST_DEVICES) == 0);
    byKind
        .computeIfAbsent(
            DeviceKind.valueOf(name.substring(0, slash).toUpperCase(Locale.ROOT)),
            kind -> new ArrayList<>())
        .add(
            new PortLoad(
                device,
                port,
                row.get("device"),
                row.get("peer"),
                row.number("busy_us") / Math.max(1e-6, runUs),
                row.get("max_queue_bytes").isEmpty()
                    ? "not emulated"
                    : new Bytes((long) row.number("max_queue_bytes")).toString()));
  }

  /** Devices go across and ports down. Returns where the grid ends. */
  private double draw(Svg svg, String kind, List<PortLoad> cells, double top) {
    int devices = cells.stream().mapToInt(PortLoad::device).max().orElseThrow() + 1;
    int ports = cells.stream().mapToInt(PortLoad::port).max().orElseThrow() + 1;
    int columns = Math.min(MOST_COLUMNS, devices);
    int rows = Math.min(MOST_ROWS, ports);
    double width = (WIDTH - LEFT - 12.0) / columns;
    double height = Math.min(TALLEST_CELL, 128.0 / rows);
    Comparator<PortLoad> worse =
        Comparator.comparing((PortLoad cell) -> isBlamed(cell) || blamed.contains(cell.name))
            .thenComparingDouble(PortLoad::load);
    Map<Long, PortLoad> shown = new TreeMap<>();
    cells.forEach(
        cell ->
            shown.merge(
                (long) cell.port * rows / ports * columns + (long) cell.device * columns / devices,
                cell,
                BinaryOperator.maxBy(worse)));
    svg.text(LEFT - 6, top + 9, "end", kind)
        .add(
            "<rect x='%d' y='%.1f' width='%.1f' height='%.1f' fill='#eee'/>",
            LEFT, top, width * columns, height * rows);
    shown.entrySet().stream()
        .sorted(Map.Entry.comparingByValue(worse))
        .forEach(
            entry -> {
              PortLoad cell = entry.getValue();
              double share = Math.min(1, cell.load);
              svg.add(
                  "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'%s><title>%s:"
                      + " %.0f%%, queue %s</title></rect>",
                  LEFT + entry.getKey() % columns * width,
                  top + Math.floorDiv(entry.getKey(), columns) * height,
                  width - Math.min(0.5, width / 20),
                  height - 0.3,
                  SHADES.get((int) Math.min(SHADES.size() - 1, share * SHADES.size())),
                  isBlamed(cell) ? " stroke='#000' stroke-width='1.5'" : "",
                  Svg.escape(cell.name + "[" + cell.port + "]:" + cell.peer),
                  100 * cell.load,
                  cell.queue);
            });
    shown.values().stream()
        .filter(cell -> blamed.contains(cell.name))
        .map(cell -> (long) cell.device * columns / devices)
        .distinct()
        .forEach(
            column ->
                svg.add(
                    "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='none'"
                        + " stroke='#000'/>",
                    LEFT + column * width - 0.7, top - 1, width + 1, height * rows + 2));
    double bottom = top + height * rows;
    svg.text(LEFT, bottom + 10, "start", nameOf(cells, 0, kind))
        .text(WIDTH - 12, bottom + 10, "end", nameOf(cells, devices - 1, kind));
    return bottom;
  }

  private boolean isBlamed(PortLoad cell) {
    return blamed.contains(cell.name + ":" + cell.peer)
        || blamed.contains(cell.name + "[" + cell.port + "]");
  }

  /** A link between numbered ports stands for both of them. */
  private static List<String> portsOf(String target) {
    return Splitter.onPattern("(?<=]):").splitToList(target);
  }

  private static String nameOf(List<PortLoad> cells, int device, String kind) {
    return cells.stream()
        .filter(cell -> cell.device == device)
        .map(PortLoad::name)
        .findFirst()
        .orElse(kind + "/" + device);
  }
}
