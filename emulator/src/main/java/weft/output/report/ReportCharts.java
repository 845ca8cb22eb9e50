package weft.output.report;

import it.unimi.dsi.fastutil.doubles.DoubleArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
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

  /** The charts of one table. */
  static Optional<String> overTime(StoredRun run, String table) {
    String charts =
        ChartSpec.drawnFrom(table)
            .map(spec -> draw(run, table, spec))
            .collect(Collectors.joining());
    return charts.isEmpty() ? Optional.empty() : Optional.of(charts);
  }

  /**
   * A line that never leaves zero is left out, if it is one of several. Without lines it is empty.
   */
  private static String draw(StoredRun run, String table, ChartSpec spec) {
    List<ChartSpec.Line> lines = Objects.requireNonNull(spec.stored());
    List<Chart.Series> shown =
        lines.stream()
            .map(line -> steps(run, table, line))
            .filter(
                series ->
                    series.points().stream().anyMatch(point -> lines.size() == 1 || point.y() > 0))
            .toList();
    return shown.isEmpty()
        ? ""
        : Figures.of(
            Chart.linear(spec.title(), Units.MICROS, spec.label(), shown).marking(faultsOf(run)));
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
    run.rows("flows.csv", row -> timesUs.add(row.number("fct_us")));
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
                    Units.PERCENT,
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

  private static Chart.Series steps(StoredRun run, String table, ChartSpec.Line line) {
    List<Chart.Point> points = new ArrayList<>();
    double scale = Objects.requireNonNullElse(line.scale(), 1.0);
    run.rows(
        table,
        row ->
            Stream.of("from_us", "to_us")
                .filter(end -> !row.get(line.column()).isEmpty())
                .forEach(
                    end ->
                        points.add(
                            new Chart.Point(row.number(end), scale * row.number(line.column())))));
    return new Chart.Series(line.name(), Chart.Style.LINE, points);
  }
}
