package weft.output.report;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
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
  private static final int TOP = 6;
  private static final int LINE = 11;
  private static final int MOST_LINES = 32;
  private static final int TICKS = 4;
  private static final int KEYS_PER_ROW = 5;
  private static final int MOST_KEYS = 20;
  private static final Map<String, String> COLOURS =
      Map.ofEntries(
          Map.entry("running", "#6f9fd8"),
          Map.entry("compute", "#6f9fd8"),
          Map.entry("bubble", "#d4d4d4"),
          Map.entry("pipeline-bubble", "#d4d4d4"),
          Map.entry("not-started", "#f4f4f4"),
          Map.entry("stalled", "#efe3e3"),
          Map.entry("sending", "#2f5d9b"),
          Map.entry("software", "#9b86c9"),
          Map.entry("latency", "#7fd0cf"),
          Map.entry("incast", "#b9a26b"),
          Map.entry("queueing", "#b9a26b"),
          Map.entry("congestion-control", "#8a5a2b"),
          Map.entry("hash-collision", "#f0b45b"),
          Map.entry("oversubscription", "#e8d22e"),
          Map.entry("pfc-spreading", "#f08ab4"),
          Map.entry("back-pressure", "#f08ab4"),
          Map.entry("pipeline", "#8d99a6"),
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
            .flatMap(
                group ->
                    group == TimelineTrack.Section.CRITICAL_PATH
                        ? all.stream().filter(track -> track.group() == group).limit(MOST_LINES)
                        : fewer(all.stream().filter(track -> track.group() == group).toList()))
            .toList();
    Svg svg = new Svg();
    int bottom = TOP + tracks.size() * LINE;
    for (int tick = 0; tick <= TICKS; tick++) {
      double x = LEFT + (double) COLUMNS * tick / TICKS;
      svg.line(x, TOP - 2, x, bottom, "#e4e4e4", 1)
          .text(
              x, bottom + 11, "middle", tick == 0 ? "0" : Units.MICROS.apply(endUs * tick / TICKS));
    }
    for (int line = 0; line < tracks.size(); line++) {
      svg.text(
          LEFT - 5,
          TOP + 8 + line * LINE,
          "end",
          Ascii.truncate(tracks.get(line).name(), 30, "..."));
      draw(svg, tracks.get(line), endUs, TOP + line * LINE);
    }
    List<String> keys =
        tracks.stream()
            .flatMap(track -> track.spans().stream())
            .map(TimelineTrack.Interval::doing)
            .distinct()
            .limit(MOST_KEYS)
            .toList();
    for (int key = 0; key < keys.size(); key++) {
      svg.add(
          "<text x='%d' y='%d'><tspan fill='%s'>&#9632;</tspan> %s</text>",
          20 + key % KEYS_PER_ROW * (WIDTH - 20) / KEYS_PER_ROW,
          bottom + 26 + key / KEYS_PER_ROW * LINE,
          colourOf(keys.get(key)),
          Svg.escape(keys.get(key)));
    }
    return tracks.isEmpty() || endUs <= 0
        ? Optional.empty()
        : Optional.of(
            svg.document(WIDTH, bottom + 34 + (keys.size() - 1) / KEYS_PER_ROW * LINE, 1.4));
  }

  private static Stream<TimelineTrack> fewer(List<TimelineTrack> tracks) {
    return Lists.partition(tracks, Math.max(1, (tracks.size() + MOST_LINES - 1) / MOST_LINES))
        .stream()
        .map(some -> Collections.max(some, Comparator.comparingDouble(TimelineTrack::endUs)));
  }

  /** Each column is divided from top to bottom among what filled it, so that brief waits add up. */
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
    double[] before = new double[COLUMNS];
    filled.forEach(
        (colour, shares) -> {
          StringBuilder path = new StringBuilder();
          int start = 0;
          for (int column = 1; column <= COLUMNS; column++) {
            if (column == COLUMNS
                || height(before[column]) != height(before[start])
                || height(before[column] + shares[column])
                    != height(before[start] + shares[start])) {
              double from = height(before[start]);
              double to = height(before[start] + shares[start]);
              if (to > from) {
                path.append(
                    String.format(
                        Locale.ROOT,
                        "M%d %.1fh%dv%.1fh%dz",
                        LEFT + start,
                        top + from,
                        column - start,
                        to - from,
                        start - column));
              }
              start = column;
            }
          }
          Arrays.setAll(before, column -> before[column] + shares[column]);
          svg.add("<path d='%s' fill='%s'/>", path, colour);
        });
  }

  private static double height(double share) {
    return Math.rint(2 * Math.min(1, share) * (LINE - 2)) / 2;
  }

  private static String colourOf(String doing) {
    return COLOURS.getOrDefault(
        doing.replace("-communication", ""),
        doing.matches("slow-.*|failed-.*|faults-together|pfc-pause-storm|retransmission")
            ? "#d65353"
            : "#555555");
  }
}
