package weft.plot;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.NavigableMap;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Collectors;
import org.apache.commons.text.StringEscapeUtils;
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
  private static final List<String> COLOURS =
      List.of("#1f6fd0", "#e0761b", "#1a9c6b", "#b23fa5", "#c23b3b", "#7a7a1e", "#555555");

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
    StringBuilder svg =
        new StringBuilder(
            format(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' viewBox='0 0 %d"
                    + " %d' font-family='sans-serif' font-size='9' fill='#333'>\n"
                    + "<rect width='100%%' height='100%%' fill='#fff'/>\n",
                width * zoom, height * zoom, width, height));
    svg.append(
        format(
            "<text x='12' y='16' font-size='11'>%s</text>\n<text x='12' y='32'>", escape(caption)));
    names.forEach(
        name ->
            svg.append(
                format(
                    "<tspan fill='%s'>&#9632; %s&#160;&#160;</tspan>",
                    colour(names, name), escape(name))));
    svg.append("</text>\n");
    for (int i = 0; i < charts.size(); i++) {
      svg.append(
          format(
              "<g transform='translate(%d %d)'>\n%s</g>\n",
              i % columns * WIDTH,
              KEY_HEIGHT + 8 + i / columns * HEIGHT,
              charts.get(i).draw(names)));
    }
    return svg + "</svg>\n";
  }

  private String draw(List<String> names) {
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

    StringBuilder svg =
        new StringBuilder(
            format(
                "<text x='%d' y='%d' font-size='10' font-weight='bold'>%s</text>\n",
                LEFT, TOP - 8, escape(title)));
    for (int doubling = 0;
        doubling <= doublings;
        doubling += (doublings + MOST_TICKS - 1) / MOST_TICKS) {
      long bytes = 1L << (firstDoubling + doubling);
      svg.append(
          format(
              "<path d='M%1$.1f %2$dv%3$d' stroke='#e4e4e4'/><text x='%1$.1f' y='%4$d'"
                  + " text-anchor='middle'>%5$s</text>\n",
              x.applyAsDouble((double) bytes),
              TOP,
              PLOT_HEIGHT,
              TOP + PLOT_HEIGHT + 13,
              new Bytes(bytes)));
    }
    for (int decade = 0; decade <= decades; decade++) {
      double micros = Math.pow(10, firstDecade + decade);
      svg.append(
          format(
              "<path d='M%1$d %2$.1fh%3$d' stroke='#e4e4e4'/><text x='%4$d' y='%2$.1f' dy='3'"
                  + " text-anchor='end'>%5$s</text>\n",
              LEFT, y.applyAsDouble(micros), PLOT_WIDTH, LEFT - 5, Time.ofMicros(micros)));
    }
    for (Series one : series) {
      // A dot is a line of no length with round ends.
      String points =
          one.microsByBytes.entrySet().stream()
              .map(
                  point ->
                      format(
                          one.style == Style.DOTS ? "%.1f %.1fh0" : "%.1f %.1f",
                          x.applyAsDouble(point.getKey().doubleValue()),
                          y.applyAsDouble(point.getValue())))
              .collect(Collectors.joining(one.style == Style.DOTS ? "M" : "L"));
      svg.append(
          format(
              "<path d='M%sh0' fill='none' stroke='%s' stroke-linecap='round' %s/>\n",
              points,
              colour(names, one.name),
              switch (one.style) {
                case LINE -> "stroke-width='1.2'";

                case DOTS -> "stroke-width='4'";
              }));
    }
    return svg.toString();
  }

  private static String colour(List<String> names, String name) {
    return COLOURS.get(names.indexOf(name) % COLOURS.size());
  }

  private static double log2(double value) {
    return Math.round(Math.log(value) / Math.log(2) * 1e9) / 1e9;
  }

  private static String escape(String text) {
    return StringEscapeUtils.escapeXml10(text);
  }

  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
