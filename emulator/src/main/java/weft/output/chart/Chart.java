package weft.output.chart;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lines and dots on two axes. {@link Figures} turns charts into SVG files. */
public record Chart(
    String title, ChartAxis xAxis, ChartAxis yAxis, List<Series> series, List<Point> marks) {
  static final int HEIGHT = 250;
  static final double CHARACTER_WIDTH = 5;

  private static final int LEFT = 58;
  private static final int RIGHT_MARGIN = 24;
  private static final int TOP = 30;
  private static final int BOTTOM = HEIGHT - 26;
  private static final String MARK_COLOUR = "#b3201f";
  private static final String GRID_COLOUR = "#e4e4e4";

  /** A label stands above its point, so the axis needs this much more room. */
  private static final double LABEL_HEADROOM = 1.04;

  /** How a series is drawn. */
  public enum Style {
    LINE,
    DOTS
  }

  /** A point. One with a label always gets a dot. */
  public record Point(double x, double y, String label) {
    public Point(double x, double y) {
      this(x, y, "");
    }
  }

  /** Series of one name share a colour. One with an empty name is left out of the key. */
  public record Series(String name, Style style, List<Point> points) {}

  public Chart(String title, ChartAxis xAxis, ChartAxis yAxis, List<Series> series) {
    this(title, xAxis, yAxis, series, List.of());
  }

  /** The same with an upright line at each of some points, under its label. */
  public Chart marking(List<Point> points) {
    return new Chart(title, xAxis, yAxis, series, points);
  }

  /** A chart of times in microseconds over sizes in bytes, both logarithmic. */
  public static Chart ofTimesBySize(String title, List<Series> series) {
    return new Chart(title, ChartAxis.LOG_BYTES, ChartAxis.LOG_MICROS, series);
  }

  /** A chart of times in microseconds over other such times, both logarithmic. */
  public static Chart ofTimesByTime(String title, List<Series> series) {
    return new Chart(title, ChartAxis.LOG_MICROS, ChartAxis.LOG_MICROS, series);
  }

  /** A chart whose axes begin at zero. */
  public static Chart linear(
      String title,
      DoubleFunction<String> xLabel,
      DoubleFunction<String> yLabel,
      List<Series> series) {
    return new Chart(title, ChartAxis.linear(xLabel), ChartAxis.linear(yLabel), series);
  }

  Svg draw(int width, UnaryOperator<String> colourOf, boolean withKey) {
    int right = width - RIGHT_MARGIN;
    ChartAxis.Scale xScale = xAxis.over(points().mapToDouble(Point::x));
    ChartAxis.Scale yScale =
        yAxis.over(
            points().mapToDouble(point -> point.y * (point.label.isEmpty() ? 1 : LABEL_HEADROOM)));
    DoubleUnaryOperator x = xScale.position().andThen(share -> LEFT + share * (right - LEFT));
    DoubleUnaryOperator y = yScale.position().andThen(share -> BOTTOM - share * (BOTTOM - TOP));
    Svg svg = new Svg().heading(LEFT, TOP - 10, title);
    xScale
        .ticks()
        .forEach(
            (value, label) -> {
              double at = x.applyAsDouble(value);
              svg.line(at, TOP, at, BOTTOM, GRID_COLOUR, 1).text(at, BOTTOM + 13, "middle", label);
            });
    yScale
        .ticks()
        .forEach(
            (value, label) -> {
              double at = y.applyAsDouble(value);
              svg.line(LEFT, at, right, at, GRID_COLOUR, 1)
                  .text(LEFT - 5, at + 3, "end", value == 0 ? "" : label);
            });
    for (int mark = 0; mark < marks.size(); mark++) {
      double at = x.applyAsDouble(marks.get(mark).x);
      boolean onLeft = at < (LEFT + right) / 2.0;
      svg.line(at, TOP, at, BOTTOM, MARK_COLOUR, 0.8)
          .add(
              "<text x='%.1f' y='%d' text-anchor='%s' fill='%s'>%s</text>",
              at + (onLeft ? 3 : -3),
              TOP + 9 + 10 * mark,
              onLeft ? "start" : "end",
              MARK_COLOUR,
              Svg.escape(marks.get(mark).label));
    }
    double keyRight = right;
    List<Point> labelled = new ArrayList<>();
    for (Series one : Lists.reverse(series)) {
      String colour = colourOf.apply(one.name);
      List<Point> placed =
          one.points.stream()
              .map(
                  point ->
                      new Point(x.applyAsDouble(point.x), y.applyAsDouble(point.y), point.label))
              .toList();
      drawPath(svg, one.style, placed, colour);
      placed.stream()
          .filter(point -> !point.label.isEmpty())
          .forEach(
              point -> {
                svg.add(
                    "<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>", point.x, point.y, colour);
                labelled.add(point);
              });
      if (withKey && !one.name.isEmpty()) {
        svg.add(
            "<text x='%.1f' y='%d' text-anchor='end' fill='%s'>&#9632; %s</text>",
            keyRight, TOP - 10, colour, Svg.escape(one.name));
        keyRight -= 22 + CHARACTER_WIDTH * one.name.length();
      }
    }
    new PointLabels(LEFT, TOP - 6, width, BOTTOM).draw(svg, labelled);
    return svg;
  }

  private Stream<Point> points() {
    return series.stream().flatMap(one -> one.points.stream());
  }

  /** A dot is a line of no length with round ends. */
  private static void drawPath(Svg svg, Style style, List<Point> points, String colour) {
    if (!points.isEmpty()) {
      svg.add(
          "<path d='M%sh0' fill='none' stroke='%s' stroke-linecap='round' stroke-width='%s'/>",
          points.stream()
              .map(point -> String.format(Locale.ROOT, "%.1f %.1f", point.x, point.y))
              .collect(Collectors.joining(style == Style.DOTS ? "h0M" : "L")),
          colour,
          style == Style.DOTS ? "4" : "1.2");
    }
  }
}
