package weft.output.drawing;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import weft.output.chart.Svg;
import weft.topology.Lattice;
import weft.topology.Medium;
import weft.topology.Slice;

/** A mesh or torus in oblique view. A link that wraps round is a stub at each of its ends. */
final class LatticeDrawing {
  private static final int HEIGHT = 300;
  private static final int MOST_DOTS = 256;
  private static final int LONGEST_SIDE = 32;

  /** Where a step in each dimension leads on the page. The last runs from left to right. */
  private static final double[][] STEPS = {{0.24, -0.17}, {0, -1}, {1.25, 0}};

  private LatticeDrawing() {}

  static ClusterDrawing.Panel panel(Lattice lattice) {
    int block = 1;
    while (blocks(lattice, block).stream().reduce(1, (a, b) -> a * b) > MOST_DOTS
        || Collections.max(blocks(lattice, block)) > LONGEST_SIDE) {
      block *= Slice.CUBE_SIDE;
    }
    List<Integer> sides = blocks(lattice, block);
    double wide = sides.get(0) * STEPS[0][0] + (sides.get(2) + 0.2) * STEPS[2][0];
    double high = -sides.get(0) * STEPS[0][1] + sides.get(1);
    double scale = Math.min(90, Math.min((ClusterDrawing.WIDTH - 40) / wide, (HEIGHT - 10) / high));
    Map<List<Integer>, Set<Integer>> dots = dots(lattice, block);
    Svg lines = new Svg();
    Svg marks = new Svg();
    dots.forEach(
        (place, ports) -> {
          double x =
              (ClusterDrawing.WIDTH - wide * scale) / 2
                  + scale * (0.7 + place.get(0) * STEPS[0][0] + place.get(2) * STEPS[2][0]);
          double y = scale * (high - 0.5 + place.get(0) * STEPS[0][1] - place.get(1));
          for (int port : ports) {
            double length =
                scale
                    * (port < Lattice.PORTS ? 1 : port / 2 == Lattice.DIMENSIONS ? 0.5 : 0.15)
                    * (port % 2 == 0 ? 1 : -1);
            double[] step = STEPS[port % Lattice.PORTS / 2];
            lines.line(
                x,
                y,
                x + length * step[0],
                y + length * step[1],
                port < Lattice.PORTS ? "#8cc7b0" : ClusterDrawing.colourOf(Medium.FIBRE),
                place.get(0) == 0 ? 1.2 : 0.6);
          }
          marks.add(
              "<circle cx='%.1f' cy='%.1f' r='%.1f' fill='%s'/>",
              x, y, Math.max(1.5, scale / 22), place.get(0) == 0 ? "#333" : "#889");
        });
    String each = block == 1 ? "a GPU" : "a block of up to " + block + "x" + block + "x" + block;
    return new ClusterDrawing.Panel(
        "A "
            + lattice
            + "; each dot is "
            + each
            + (!lattice.wraps()
                ? ""
                : ", and purple links wrap round"
                    + (lattice.isTwisted() ? ", from short sides half way along the long" : "")),
        lines.place(0, 0, marks),
        (int) (high * scale));
  }

  /** Each block's ports that have a line; one that wraps round is counted from {@code PORTS}. */
  private static Map<List<Integer>, Set<Integer>> dots(Lattice lattice, int block) {
    Map<List<Integer>, Set<Integer>> dots = new LinkedHashMap<>();
    for (int rank = 0; rank < lattice.ranks(); rank++) {

      Set<Integer> ports =
          dots.computeIfAbsent(
              IntStream.of(lattice.placeOf(rank))
                  .map(coordinate -> coordinate / block)
                  .boxed()
                  .toList(),
              place -> new TreeSet<>());
      for (int port = 0; port < Lattice.PORTS; port++) {
        boolean leaves =
            lattice.isDateline(rank, port)
                || (port % 2 == 0 && (lattice.coordinate(rank, port / 2) + 1) % block == 0);
        if (leaves && lattice.graph().link(rank, port) != null) {
          ports.add(lattice.isDateline(rank, port) ? port + Lattice.PORTS : port);
        }
      }
    }
    return dots;
  }

  private static List<Integer> blocks(Lattice lattice, int block) {
    return lattice.shape().stream().map(side -> (side - 1) / block + 1).toList();
  }
}
