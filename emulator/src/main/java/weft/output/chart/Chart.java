package weft.output.chart;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.NavigableMap;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Collectors;
import weft.units.Bytes;
import weft.units.Time;

/** Lines and dots over sizes in bytes, on logarithmic axes. */
public record Chart(String title, List<Series> series) {
  private static final int WIDTH = 340;
  private static final int HEIGHT = 250;
  private static final int LEFT = 52;
  private static final int TOP = 26;
  private static final int PLOT_WIDTH = WIDTH - LEFT - 18;
  private static final int PLOT_HEIGHT = HEIGHT - TOP - 28;
  private static final int KEY_HEIGHT = 30;
  private static final int MOST_TICKS = 5;

  /** How a series is drawn. */
  public enum Style {
    LINE,

    DOTS
  }

  /** Times by size. Series of one name have one colour, over all the charts of a figure. */
  public record Series(String name, Style style, NavigableMap<Long, Double> microsByBytes) {}

  /** Charts side by side, under a caption and a key. */
  public static String figure(String caption, List<Chart> charts, int columns, double zoom) {
    List<String> names =
        charts.stream()
            .flatMap(chart -> chart.series.stream())
            .map(Series::name)
            .distinct()
            .toList();
    int width = columns * WIDTH;
    int height = KEY_HEIGHT + (charts.size() + columns - 1) / columns * HEIGHT + 14;
    Svg svg =
        new Svg()
            .add(
                "<text x='12' y='16' font-size='11'>%s</text>\n<text x='12' y='32'>",
                Svg.escape(caption));
    names.forEach(
        name ->
            svg.add(
                "<tspan fill='%s'>&#9632; %s&#160;&#160;</tspan>",
                colour(names, name), Svg.escape(name)));
    svg.add("</text>");
    for (int i = 0; i < charts.size(); i++) {
      int top = KEY_HEIGHT + 8 + i / columns * HEIGHT;
      svg.place(i % columns * WIDTH, top, charts.get(i).draw(names));
    }
    return svg.document(width, height, zoom);
  }

  private Svg draw(List<String> names) {
    LongSummaryStatistics sizes =
        series.stream()
            .flatMap(one -> one.microsByBytes.keySet().stream())
            .mapToLong(Long::longValue)
            .summaryStatistics();
    DoubleSummaryStatistics times =
        series.stream()
            .flatMap(one -> one.microsByBytes.values().stream())
            .mapToDouble(Double::doubleValue)
            .summaryStatistics();
    int firstDoubling = (int) Math.floor(log2((double) sizes.getMin()));
    int doublings = Math.max(1, (int) Math.ceil(log2((double) sizes.getMax())) - firstDoubling);
    int firstDecade = (int) Math.floor(Math.log10(times.getMin()));
    int decades = Math.max(1, (int) Math.ceil(Math.log10(times.getMax())) - firstDecade);
    DoubleUnaryOperator x = bytes -> LEFT + (log2(bytes) - firstDoubling) / doublings * PLOT_WIDTH;
    DoubleUnaryOperator y =
        micros -> TOP + PLOT_HEIGHT * (1 - (Math.log10(micros) - firstDecade) / decades);

    Svg svg = new Svg().heading(LEFT, TOP - 8, title);
    for (int doubling = 0;
        doubling <= doublings;
        doubling += (doublings + MOST_TICKS - 1) / MOST_TICKS) {
      long bytes = 1L << (firstDoubling + doubling);
      double at = x.applyAsDouble((double) bytes);
      svg.line(at, TOP, at, TOP + PLOT_HEIGHT, "#e4e4e4", 1)
          .text(at, TOP + PLOT_HEIGHT + 13, "middle", new Bytes(bytes).toString());
    }
    for (int decade = 0; decade <= decades; decade++) {
      double micros = Math.pow(10, firstDecade + decade);
      double at = y.applyAsDouble(micros);
      svg.line(LEFT, at, LEFT + PLOT_WIDTH, at, "#e4e4e4", 1)
          .text(LEFT - 5, at + 3, "end", Time.ofMicros(micros).toString());
    }
    for (Series one : series) {
      // A dot is a line of no length with round ends.
      String points =
          one.microsByBytes.entrySet().stream()
              .map(
                  point ->
                      String.format(
                          Locale.ROOT,
                          one.style == Style.DOTS ? "%.1f %.1fh0" : "%.1f %.1f",
                          x.applyAsDouble(point.getKey().doubleValue()),
                          y.applyAsDouble(point.getValue())))
              .collect(Collectors.joining(one.style == Style.DOTS ? "M" : "L"));
      svg.add(
          "<path d='M%sh0' fill='none' stroke='%s' stroke-linecap='round' %s/>",
          points,
          colour(names, one.name),
          switch (one.style) {
            case LINE -> "stroke-width='1.2'";

            case DOTS -> "stroke-width='4'";
          });
    }
    return svg;
  }

  private static String colour(List<String> names, String name) {
    return Svg.COLOURS.get(names.indexOf(name) % Svg.COLOURS.size());
  }

  private static double log2(double value) {
    return Math.round(Math.log(value) / Math.log(2) * 1e9) / 1e9;
  }
}
