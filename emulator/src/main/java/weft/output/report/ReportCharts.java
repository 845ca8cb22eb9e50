package weft.output.report;

import it.unimi.dsi.fastutil.doubles.DoubleArrayList;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.input.Words;
import weft.output.chart.Chart;
import weft.output.chart.Plot;

/** The report's plots over time, and of flows. Each is absent where its table is. */
final class ReportCharts {
  private static final int PERCENTILES = 200;

  private ReportCharts() {}

  static Optional<String> load(StoredRun run) {
    List<Plot.Series> busy =
        Stream.of("fabric", "scale_up", "compute")
            .map(column -> steps(run, column, column.replace('_', '-')))
            .filter(series -> series.points().stream().anyMatch(point -> point.y() > 0))
            .toList();
    return busy.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Plot.figure(
                    List.of(
                        new Plot(
                            "Utilisation, as the mean of all links or GPUs",
                            Plot.MICROS,
                            ReportCharts::percent,
                            busy)),
                    List.of())
                + Plot.figure(
                    List.of(
                        new Plot(
                            "Bytes in the queues of all switches",
                            Plot.MICROS,
                            Plot.BYTES,
                            List.of(steps(run, "queued_bytes", "")))),
                    List.of()));
  }

  static Optional<String> flows(StoredRun run) {
    DoubleArrayList timesUs = new DoubleArrayList();
    run.rows("flows.csv", row -> timesUs.add(StoredRun.number(row, "fct_us")));
    timesUs.sort(null);
    int points = Math.min(PERCENTILES, timesUs.size());
    List<Plot.Point> curve =
        IntStream.range(0, 2 * points)
            .mapToObj(
                corner ->
                    new Plot.Point(
                        timesUs.getDouble((int) ((corner / 2 + 1L) * timesUs.size() / points) - 1),
                        Math.ceil(corner / 2.0) / points,
                        ""))
            .toList();
    return curve.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Plot.figure(
                List.of(
                    new Plot(
                        "Share of the "
                            + Words.count(timesUs.size())
                            + " flows that took at most this long",
                        Plot.MICROS,
                        ReportCharts::percent,
                        List.of(new Plot.Series("", Chart.Style.LINE, curve)))),
                List.of()));
  }

  private static Plot.Series steps(StoredRun run, String column, String name) {
    List<Plot.Point> points = new ArrayList<>();
    run.rows(
        "load.csv",
        row ->
            Stream.of("from_us", "to_us")
                .forEach(
                    end ->
                        points.add(
                            new Plot.Point(
                                StoredRun.number(row, end), StoredRun.number(row, column), ""))));
    return new Plot.Series(name, Chart.Style.LINE, points);
  }

  private static String percent(double share) {
    return BigDecimal.valueOf(100 * share)
            .round(new MathContext(3))
            .stripTrailingZeros()
            .toPlainString()
        + "%";
  }
}
