package weft.output.drawing;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntToDoubleFunction;
import weft.input.Words;
import weft.output.chart.Svg;
import weft.topology.Medium;
import weft.topology.Topology;

/** GPUs, or groups of them, on a circle, with their links as chords. */
final class CircleDrawing {
  private static final int RADIUS = 80;
  private static final int MIDDLE_Y = RADIUS + 14;

  private CircleDrawing() {}

  /** Draws the first GPUs, with {@code each} of them in one dot. */
  static ClusterDrawing.Panel panel(String title, Topology topology, int gpus, int each) {
    int dots = (gpus - 1) / each + 1;
    IntToDoubleFunction x =
        dot ->
            ClusterDrawing.WIDTH / 2.0 + 1.6 * RADIUS * Math.sin(2 * Math.PI * (dot + 0.5) / dots);
    IntToDoubleFunction y = dot -> MIDDLE_Y - RADIUS * Math.cos(2 * Math.PI * (dot + 0.5) / dots);
    Map<Integer, Integer> chords = new TreeMap<>();
    for (int gpu = 0; gpu < gpus; gpu++) {
      int dot = gpu / each;
      topology
          .links(gpu)
          .filter(link -> link.peer() < gpus && link.peer() / each > dot)
          .forEach(
              link -> chords.merge(dot * dots + link.peer() / each, link.width(), Integer::sum));
    }
    int most = chords.values().stream().reduce(1, Math::max);
    double boldest = Math.min(Math.min(2, most) * 1.2, 12 / Math.sqrt(chords.size()));
    Svg svg = new Svg();
    String colour = ClusterDrawing.colourOf(each > 1 ? Medium.FIBRE : Medium.NVLINK);
    chords.forEach(
        (ends, links) ->
            svg.line(
                x.applyAsDouble(ends / dots),
                y.applyAsDouble(ends / dots),
                x.applyAsDouble(ends % dots),
                y.applyAsDouble(ends % dots),
                colour,
                boldest * links / most));
    for (int dot = 0; dot < dots; dot++) {
      svg.add(
              "<circle cx='%.1f' cy='%.1f' r='%d' fill='#f3f6fa' stroke='#556'"
                  + " stroke-width='0.6'/>",
              x.applyAsDouble(dot), y.applyAsDouble(dot), dots > 32 ? 3 : 8)
          .text(
              x.applyAsDouble(dot),
              y.applyAsDouble(dot) + 3,
              "middle",
              dots > 32 ? "" : Integer.toString(dot));
    }
    svg.text(
        12,
        MIDDLE_Y,
        "start",
        Words.count(chords.values().stream().mapToLong(Integer::longValue).sum())
            + " links"
            + (most > 1 ? "; the boldest line is " + most : ""));
    return new ClusterDrawing.Panel(title, svg, 2 * MIDDLE_Y);
  }
}
