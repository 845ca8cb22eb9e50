package weft.output.report;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.output.chart.Svg;
import weft.output.chart.Units;

/**
 * Draws a timeline. With many ranks, each line shows the rank that ended last among its neighbours.
 */
final class TimelineChart {
  private static final int WIDTH = 680;
  private static final int LEFT = 150;
  private static final int COLUMNS = WIDTH - LEFT - 20;
  private static final int LINE = 11;
  private static final int MOST_LINES = 32;
  private static final int TICKS = 4;
  private static final Map<String, String> COLOURS =
      Map.ofEntries(
          Map.entry("running", "#6f9fd8"),
          Map.entry("compute", "#6f9fd8"),
          Map.entry("bubble", "#d4d4d4"),
          Map.entry("tensor", "#e0761b"),
          Map.entry("context", "#7a7a1e"),
          Map.entry("expert", "#b23fa5"),
          Map.entry("data", "#1a9c6b"),
          Map.entry("undetected", "#7d1414"),
          Map.entry("faulty", "#d65353"),
          Map.entry("recovering", "#f0b45b"));

  private TimelineChart() {}

  static Optional<String> svg(List<TimelineTrack> all, double endUs) {
    List<TimelineTrack> tracks =
        Stream.of(TimelineTrack.Section.values())
            .flatMap(group -> fewer(all.stream().filter(track -> track.group() == group).toList()))
            .toList();
    Svg svg = new Svg();
    int bottom = 24 + tracks.size() * LINE;
    for (int tick = 0; tick <= TICKS; tick++) {
      double x = LEFT + (double) COLUMNS * tick / TICKS;
      svg.line(x, 22, x, bottom, "#e4e4e4", 1)
          .text(
              x, bottom + 11, "middle", tick == 0 ? "0" : Units.MICROS.apply(endUs * tick / TICKS));
    }
    for (int line = 0; line < tracks.size(); line++) {
      svg.text(
          LEFT - 5, 32 + line * LINE, "end", Ascii.truncate(tracks.get(line).name(), 30, "..."));
      draw(svg, tracks.get(line), endUs, 24 + line * LINE);
    }
    svg.add("<text x='%d' y='14'>", LEFT);
    tracks.stream()
        .flatMap(track -> track.spans().stream())
        .map(TimelineTrack.Interval::doing)
        .distinct()
        .limit(COLOURS.size())
        .forEach(
            doing ->
                svg.add(
                    "<tspan fill='%s'>&#9632;</tspan> %s&#160;&#160;",
                    colourOf(doing), Svg.escape(doing)));
    return tracks.isEmpty() || endUs <= 0
        ? Optional.empty()
        : Optional.of(svg.add("</text>").document(WIDTH, bottom + 18, 1.4));
  }

  private static Stream<TimelineTrack> fewer(List<TimelineTrack> tracks) {
    return Lists.partition(tracks, Math.max(1, (tracks.size() + MOST_LINES - 1) / MOST_LINES))
        .stream()
        .map(some -> Collections.max(some, Comparator.comparingDouble(TimelineTrack::endUs)));
  }

  /** Each column of the drawing takes the colour of what filled most of it. */
  private static void draw(Svg svg, TimelineTrack track, double endUs, int top) {
    Map<String, double[]> filled = new TreeMap<>();
    for (TimelineTrack.Interval span : track.spans()) {
      double from = Math.max(0, Math.min(COLUMNS - 1, span.fromUs() / endUs * COLUMNS));
      double to = Math.min(COLUMNS, Math.max(from + 1e-9, span.toUs() / endUs * COLUMNS));
      double[] columns =
          filled.computeIfAbsent(colourOf(span.doing()), colour -> new double[COLUMNS]);
      for (int column = (int) from; column < to; column++) {
        columns[column] += Math.min(to, column + 1) - Math.max(from, column);
      }
    }
    List<String> colours =
        IntStream.range(0, COLUMNS)
            .mapToObj(
                column ->
                    filled.entrySet().stream()
                        .filter(entry -> entry.getValue()[column] > 0)
                        .max(Comparator.comparingDouble(entry -> entry.getValue()[column]))
                        .map(Map.Entry::getKey)
                        .orElse("none"))
            .toList();
    int start = 0;
    for (int column = 1; column <= COLUMNS; column++) {
      if (column == COLUMNS || !colours.get(column).equals(colours.get(start))) {
        svg.add(
            "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>",
            LEFT + start, top, column - start, LINE - 2, colours.get(start));
        start = column;
      }
    }
  }

  private static String colourOf(String doing) {
    return COLOURS.getOrDefault(doing, "#555555");
  }
}
