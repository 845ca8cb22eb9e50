package weft.output.report;

import it.unimi.dsi.fastutil.doubles.DoubleArrayList;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.DoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.analysis.energy.PowerTrace;
import weft.input.Words;
import weft.output.chart.Chart;
import weft.output.chart.Figures;
import weft.output.chart.Units;
import weft.scenario.spec.ClusterSpec;

/** The report's plots over time, and of flows. Each is absent where its table is. */
final class ReportCharts {
  private static final int PERCENTILES = 200;
  private static final int MOST_MARKS = 12;

  private ReportCharts() {}

  static Optional<String> load(StoredRun run) {
    List<Chart.Series> busy =
        Stream.of("fabric", "scale_up", "compute")
            .map(column -> steps(run, "load.csv", column, column.replace('_', '-')))
            .filter(series -> series.points().stream().anyMatch(point -> point.y() > 0))
            .toList();
    List<Chart.Point> faults = faultsOf(run);
    return busy.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Figures.of(
                    Chart.linear(
                            "Utilisation, as the mean of all links or GPUs",
                            Units.MICROS,
                            ReportCharts::percent,
                            busy)
                        .marking(faults))
                + Figures.of(
                    Chart.linear(
                            "Bytes in the queues of the fabric",
                            Units.MICROS,
                            Units.BYTES,
                            List.of(steps(run, "load.csv", "queued_bytes", "")))
                        .marking(faults)));
  }

  static Optional<String> serving(StoredRun run) {
    DoubleFunction<String> millis = ms -> Units.MICROS.apply(1e3 * ms);
    return steps(run, "serving.csv", "tokens_per_s", "").points().isEmpty()
        ? Optional.empty()
        : Optional.of(
            Stream.of(
                    Chart.linear(
                        "Time to first token", Units.MICROS, millis, percentiles(run, "ttft")),
                    Chart.linear(
                        "Time between tokens, by when a request ended",
                        Units.MICROS,
                        millis,
                        percentiles(run, "token")),
                    Chart.linear(
                        "Tokens a second, of the requests that ended",
                        Units.MICROS,
                        count -> Words.count(Math.round(count)),
                        List.of(steps(run, "serving.csv", "tokens_per_s", ""))),
                    Chart.linear(
                        "Requests within the objective",
                        Units.MICROS,
                        ReportCharts::percent,
                        List.of(steps(run, "serving.csv", "within_slo", ""))))
                .map(chart -> Figures.of(chart.marking(faultsOf(run))))
                .collect(Collectors.joining()));
  }

  private static List<Chart.Series> percentiles(StoredRun run, String figure) {
    return Stream.of("p50", "p99")
        .map(name -> steps(run, "serving.csv", figure + "_" + name + "_ms", name))
        .toList();
  }

  private static List<Chart.Point> faultsOf(StoredRun run) {
    return run.result().faults().stream()
        .filter(fault -> fault.happenedUs() != null)
        .limit(MOST_MARKS)
        .map(
            fault ->
                new Chart.Point(
                    Math.max(0, Objects.requireNonNull(fault.happenedUs())),
                    0,
                    fault.type() + " " + fault.target()))
        .toList();
  }

  static Optional<String> flows(StoredRun run) {
    DoubleArrayList timesUs = new DoubleArrayList();
    run.rows("flows.csv", row -> timesUs.add(StoredRun.number(row, "fct_us")));
    timesUs.sort(null);
    int points = Math.min(PERCENTILES, timesUs.size());
    List<Chart.Point> curve =
        IntStream.range(0, 2 * points)
            .mapToObj(
                corner ->
                    new Chart.Point(
                        timesUs.getDouble((int) ((corner / 2 + 1L) * timesUs.size() / points) - 1),
                        Math.ceil(corner / 2.0) / points))
            .toList();
    return curve.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Figures.of(
                Chart.linear(
                    "Share of the "
                        + Words.count(timesUs.size())
                        + " flows that took at most this long",
                    Units.MICROS,
                    ReportCharts::percent,
                    List.of(new Chart.Series("", Chart.Style.LINE, curve)))));
  }

  static String power(ClusterSpec cluster, List<PowerTrace.Interval> power) {
    List<Chart.Series> series =
        new ArrayList<>(List.of(powerSteps("load", power, PowerTrace.Interval::loadKw)));
    if (cluster.energy().battery().isPresent()) {
      series.add(powerSteps("from the grid", power, PowerTrace.Interval::gridKw));
    }
    return Figures.of(
        Chart.linear("Power of " + cluster.preset(), Units.MICROS, Units.KILOWATTS, series));
  }

  private static Chart.Series powerSteps(
      String name,
      List<PowerTrace.Interval> power,
      ToDoubleFunction<PowerTrace.Interval> kilowatts) {
    return new Chart.Series(
        name,
        Chart.Style.LINE,
        power.stream()
            .flatMap(
                each ->
                    Stream.of(each.fromUs(), each.toUs())
                        .map(us -> new Chart.Point(us, kilowatts.applyAsDouble(each))))
            .toList());
  }

  private static Chart.Series steps(StoredRun run, String table, String column, String name) {
    List<Chart.Point> points = new ArrayList<>();
    run.rows(
        table,
        row ->
            Stream.of("from_us", "to_us")
                .filter(end -> !row.get(column).isEmpty())
                .forEach(
                    end ->
                        points.add(
                            new Chart.Point(
                                StoredRun.number(row, end), StoredRun.number(row, column)))));
    return new Chart.Series(name, Chart.Style.LINE, points);
  }

  private static String percent(double share) {
    return BigDecimal.valueOf(100 * share)
            .round(new MathContext(3))
            .stripTrailingZeros()
            .toPlainString()
        + "%";
  }
}
