package weft.output.chart;

import com.google.common.base.Ascii;
import java.util.List;
import java.util.function.UnaryOperator;

/** Lays charts out as SVG files. */
public final class Figures {
  private static final int WIDTH = 680;
  private static final int GRID_CHART_WIDTH = 340;
  private static final int CAPTION_HEIGHT = 38;
  private static final int BARS_TOP = 30;
  private static final int BAR_HEIGHT = 15;
  private static final int LONGEST_LABEL = 60;

  /** A time, drawn as a bar with a note at its end. */
  public record Bar(String label, double micros, String note) {}

  private Figures() {}

  /** One chart, with its key. */
  public static String of(Chart chart) {
    return row(List.of(chart), List.of());
  }

  /** Charts side by side, each with its key, under bars if there are any. */
  public static String row(List<Chart> charts, List<Bar> bars) {
    Svg svg = drawBars(bars);
    int top = bars.isEmpty() ? 0 : BARS_TOP + bars.size() * BAR_HEIGHT;
    int width = WIDTH / charts.size();
    for (int i = 0; i < charts.size(); i++) {
      svg.place(i * width, top, charts.get(i).draw(width, colours(charts), true));
    }
    return svg.document(WIDTH, top + Chart.HEIGHT, 1.4);
  }

  /** Rows of charts under one caption and one key. */
  public static String grid(String caption, List<Chart> charts, int columns, double zoom) {
    UnaryOperator<String> colourOf = colours(charts);
    Svg svg =
        new Svg()
            .add(
                "<text x='12' y='16' font-size='11'>%s</text>\n<text x='12' y='32'>",
                Svg.escape(caption));
    names(charts)
        .forEach(
            name ->
                svg.add(
                    "<tspan fill='%s'>&#9632; %s&#160;&#160;</tspan>",
                    colourOf.apply(name), Svg.escape(name)));
    svg.add("</text>");
    for (int i = 0; i < charts.size(); i++) {
      int top = CAPTION_HEIGHT + i / columns * Chart.HEIGHT;
      svg.place(
          i % columns * GRID_CHART_WIDTH,
          top,
          charts.get(i).draw(GRID_CHART_WIDTH, colourOf, false));
    }
    return svg.document(
        columns * GRID_CHART_WIDTH,
        CAPTION_HEIGHT + (charts.size() + columns - 1) / columns * Chart.HEIGHT,
        zoom);
  }

  private static Svg drawBars(List<Bar> bars) {
    Svg svg = bars.isEmpty() ? new Svg() : new Svg().heading(12, 18, "Time");
    double longestUs = bars.stream().mapToDouble(Bar::micros).reduce(Double.MIN_NORMAL, Math::max);
    double left =
        18
            + Chart.CHARACTER_WIDTH
                * Math.min(
                    LONGEST_LABEL,
                    bars.stream().mapToInt(bar -> bar.label().length()).max().orElse(0));
    for (int i = 0; i < bars.size(); i++) {
      Bar bar = bars.get(i);
      double length = bar.micros() / longestUs * (WIDTH - left - 70);
      int y = BARS_TOP - 4 + i * BAR_HEIGHT;
      svg.text(12, y + 9, "start", Ascii.truncate(bar.label(), LONGEST_LABEL, "..."))
          .add(
              "<rect x='%.1f' y='%d' width='%.1f' height='11' fill='%s'/>",
              left, y, length, Svg.COLOURS.get(0))
          .text(left + length + 4, y + 9, "start", bar.note());
    }
    return svg;
  }

  private static List<String> names(List<Chart> charts) {
    return charts.stream()
        .flatMap(chart -> chart.series().stream())
        .map(Chart.Series::name)
        .distinct()
        .toList();
  }

  private static UnaryOperator<String> colours(List<Chart> charts) {
    List<String> names = names(charts);
    return name -> Svg.COLOURS.get(names.indexOf(name) % Svg.COLOURS.size());
  }
}
