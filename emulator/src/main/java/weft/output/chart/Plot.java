package weft.output.chart;

import com.google.common.base.Ascii;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.units.Time;

/** Lines and labelled dots on linear axes that begin at zero. */
public record Plot(
    String title,
    DoubleFunction<String> xLabel,
    DoubleFunction<String> yLabel,
    List<Series> series) {
  public static final DoubleFunction<String> MICROS = micros -> Time.ofMicros(micros).toString();
  public static final DoubleFunction<String> KILOWATTS = kw -> scaled(kw, "kW", "MW", "GW");
  public static final DoubleFunction<String> JOULES =
      joules -> scaled(joules, "J", "kJ", "MJ", "GJ", "TJ");
  public static final DoubleFunction<String> DOLLARS =
      usd -> "$" + scaled(usd, "", "k", "M", "B").strip();

  public static final DoubleFunction<String> BYTES =
      bytes -> scaled(bytes, "B", "kB", "MB", "GB", "TB");

  private static final int WIDTH = 680;
  private static final int HEIGHT = 250;
  private static final int LEFT = 58;
  private static final int TOP = 30;
  private static final int BOTTOM = HEIGHT - 26;
  private static final int BAR_HEIGHT = 15;
  private static final int LONGEST_LABEL = 60;
  private static final double CHARACTER_WIDTH = 5;
  private static final int TICKS = 5;

  /** A point, with a label or an empty one. */
  public record Point(double x, double y, String label) {}

  /** One with no name is left out of the key. */
  public record Series(String name, Chart.Style style, List<Point> points) {}

  /** A time, drawn as a bar; {@code note} stands at its end. */
  public record Bar(String label, double micros, String note) {}

  /** Bars, if there are any, over plots side by side. */
  public static String figure(List<Plot> plots, List<Bar> bars) {
    Svg svg = new Svg();
    int top = bars.isEmpty() ? 0 : TOP + bars.size() * BAR_HEIGHT;
    double longestUs = bars.stream().mapToDouble(Bar::micros).reduce(Double.MIN_NORMAL, Math::max);
    double left =
        18
            + CHARACTER_WIDTH
                * Math.min(
                    LONGEST_LABEL,
                    bars.stream().mapToInt(bar -> bar.label().length()).max().orElse(0));
    for (int i = 0; i < bars.size(); i++) {
      Bar bar = bars.get(i);
      double length = bar.micros() / longestUs * (WIDTH - left - 70);
      int y = TOP - 4 + i * BAR_HEIGHT;
      svg.text(12, y + 9, "start", Ascii.truncate(bar.label(), LONGEST_LABEL, "..."))
          .add(
              "<rect x='%.1f' y='%d' width='%.1f' height='11' fill='%s'/>",
              left, y, length, Svg.COLOURS.get(0))
          .text(left + length + 4, y + 9, "start", bar.note());
    }
    if (!bars.isEmpty()) {
      svg.heading(12, 18, "Time");
    }
    for (int i = 0; i < plots.size(); i++) {
      svg.place(
          (double) i * WIDTH / plots.size(), top, plots.get(i).draw(WIDTH / plots.size() - 28));
    }
    return svg.document(WIDTH, top + HEIGHT, 1.4);
  }

  private Svg draw(int right) {
    double xStep = step(Point::x);
    double yStep = step(Point::y);
    int xTicks = (int) Math.ceil(most(Point::x) / xStep);
    // A label stands above its point.
    boolean labels =
        series.stream()
            .flatMap(one -> one.points().stream())
            .anyMatch(point -> !point.label().isEmpty());
    int yTicks = (int) Math.ceil(most(Point::y) * (labels ? 1.04 : 1) / yStep);
    DoubleUnaryOperator x = value -> LEFT + value / xStep / xTicks * (right - LEFT);
    DoubleUnaryOperator y = value -> BOTTOM - value / yStep / yTicks * (BOTTOM - TOP);
    Svg svg = new Svg().heading(LEFT, TOP - 10, title);
    for (int tick = 0; tick <= xTicks; tick++) {
      double at = x.applyAsDouble(tick * xStep);
      svg.line(at, TOP, at, BOTTOM, "#e4e4e4", 1)
          .text(at, BOTTOM + 13, "middle", tick == 0 ? "0" : xLabel.apply(tick * xStep));
    }
    for (int tick = 0; tick <= yTicks; tick++) {
      double at = y.applyAsDouble(tick * yStep);
      svg.line(LEFT, at, right, at, "#e4e4e4", 1)
          .text(LEFT - 5, at + 3, "end", tick == 0 ? "" : yLabel.apply(tick * yStep));
    }
    double keyRight = right;
    List<Point> labelled = new ArrayList<>();
    for (int i = series.size() - 1; i >= 0; i--) {
      Series one = series.get(i);
      String colour = Svg.COLOURS.get(i % Svg.COLOURS.size());
      List<Point> points =
          one.points().stream()
              .map(
                  point ->
                      new Point(
                          x.applyAsDouble(point.x()), y.applyAsDouble(point.y()), point.label()))
              .toList();
      draw(svg, one.style(), points, colour, labelled);
      if (!one.name().isEmpty()) {
        svg.add(
            "<text x='%.1f' y='%d' text-anchor='end' fill='%s'>&#9632; %s</text>",
            keyRight, TOP - 10, colour, Svg.escape(one.name()));
        keyRight -= 22 + CHARACTER_WIDTH * one.name().length();
      }
    }
    return svg;
  }

  /** A label that would cover an earlier one is left out. */
  private static void draw(
      Svg svg, Chart.Style style, List<Point> points, String colour, List<Point> labelled) {
    if (style == Chart.Style.LINE && points.size() > 1) {
      svg.add(
          "<path d='M%s' fill='none' stroke='%s' stroke-width='1.2'/>",
          points.stream()
              .map(point -> String.format(Locale.ROOT, "%.1f %.1f", point.x(), point.y()))
              .collect(Collectors.joining("L")),
          colour);
    }
    for (Point point : points) {
      if (!point.label().isEmpty()) {
        svg.add("<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>", point.x(), point.y(), colour);
        if (labelled.stream()
            .noneMatch(
                other ->
                    Math.abs(other.x() - point.x()) < 12 && Math.abs(other.y() - point.y()) < 8)) {
          svg.text(point.x() + 4, point.y() - 2, "start", point.label());
          labelled.add(point);
        }
      }
    }
  }

  private double most(ToDoubleFunction<Point> axis) {
    double most =
        series.stream().flatMap(one -> one.points().stream()).mapToDouble(axis).max().orElse(0);
    return most > 0 ? most : 1;
  }

  /** 1, 2 or 5 times a power of ten. */
  private double step(ToDoubleFunction<Point> axis) {
    double least = most(axis) / TICKS;
    double decade = Math.pow(10, Math.floor(Math.log10(least)));
    return decade
        * Stream.of(1, 2, 5).filter(factor -> factor * decade >= least).findFirst().orElse(10);
  }

  private static String scaled(double value, String... units) {
    int power = (int) Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(value) / 3)));
    return BigDecimal.valueOf(value / Math.pow(1000, power))
            .round(new MathContext(3))
            .stripTrailingZeros()
            .toPlainString()
        + " "
        + units[power];
  }
}
