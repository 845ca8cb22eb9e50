package weft.output.report;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.output.chart.Units;
import weft.output.text.Json;

/**
 * A chart over time, as {@code charts.json} describes it for the live page and the report.
 *
 * @param table the run folder's table that it is drawn from; absent if it is only shown live
 */
record ChartSpec(String title, String unit, @Nullable String table, @Nullable List<Line> stored) {
  private static final List<ChartSpec> ALL = load();

  /** A column of the table, which {@code scale} brings into the chart's unit. */
  record Line(String name, String column, @Nullable Double scale) {}

  static Stream<ChartSpec> drawnFrom(String table) {
    return ALL.stream().filter(chart -> table.equals(chart.table));
  }

  DoubleFunction<String> label() {
    return switch (unit) {
      case "time" -> Units.MICROS;
      case "bytes" -> Units.BYTES;
      case "percent" -> Units.PERCENT;
      default -> count -> Words.count(Math.round(count));
    };
  }

  private static List<ChartSpec> load() {
    return List.of(
        Uncheck.get(
            () ->
                Json.read(
                    IOUtils.resourceToString("/weft/page/charts.json", StandardCharsets.UTF_8),
                    ChartSpec[].class)));
  }
}
