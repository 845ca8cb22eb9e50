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

  /** A figure, drawn as a bar with a note at its end, and a line over its interval. */
  public record Bar(String label, double length, String note, double margin) {
    public Bar(String label, double length, String note) {
      this(label, length, note, 0);
    }
  }

  private Figures() {}

  /** One chart, with its key. */
  public static String of(Chart chart) {
    return row(List.of(chart), "", List.of());
  }

  /** Charts side by side, each with its key, under bars if there are any. */
  public static String row(List<Chart> charts, String heading, List<Bar> bars) {
    Svg svg = drawBars(heading, bars);
    int top = bars.isEmpty() ? 0 : BARS_TOP + bars.size() * BAR_HEIGHT;
    for (int i = 0; i < charts.size(); i++) {
      int width = WIDTH / charts.size();
      svg.place(i * width, top, charts.get(i).draw(width, colours(charts), true));
    }
    return svg.document(WIDTH, top + (charts.isEmpty() ? 0 : Chart.HEIGHT), 1.4);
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

  private static Svg drawBars(String heading, List<Bar> bars) {
    Svg svg = bars.isEmpty() ? new Svg() : new Svg().heading(12, 18, heading);
    double longest =
        bars.stream()
            .mapToDouble(bar -> bar.length + bar.margin)
            .reduce(Double.MIN_NORMAL, Math::max);
    double left =
        18
            + Chart.CHARACTER_WIDTH
                * Math.min(
                    LONGEST_LABEL,
                    bars.stream().mapToInt(bar -> bar.label().length()).max().orElse(0));
    double scale =
        (WIDTH
                - left
                - 16
                - Chart.CHARACTER_WIDTH
                    * bars.stream().mapToInt(bar -> bar.note.length()).max().orElse(0))
            / longest;
    for (int i = 0; i < bars.size(); i++) {
      Bar bar = bars.get(i);
      double length = bar.length() * scale;
      double margin = bar.margin * scale;
      int y = BARS_TOP - 4 + i * BAR_HEIGHT;
      svg.text(12, y + 9, "start", Ascii.truncate(bar.label(), LONGEST_LABEL, "..."))
          .add(
              "<rect x='%.1f' y='%d' width='%.1f' height='11' fill='%s'/>",
              left, y, length, Svg.COLOURS.get(0))
          .line(
              left + Math.max(0, length - margin),
              y + 5.5,
              left + length + margin,
              y + 5.5,
              "#111",
              2)
          .text(left + length + margin + 4, y + 9, "start", bar.note());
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
