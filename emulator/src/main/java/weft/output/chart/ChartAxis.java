package weft.output.chart;

import java.util.DoubleSummaryStatistics;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.DoubleFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.units.Bytes;

/** How one axis of a chart places values and labels its ticks. */
public final class ChartAxis {
  /** Sizes in bytes, on a logarithmic scale. */
  public static final ChartAxis LOG_BYTES =
      logarithmic(2, 5, bytes -> new Bytes((long) bytes).toString());

  /** Times in microseconds, on a logarithmic scale with a tick for each decade. */
  public static final ChartAxis LOG_MICROS = logarithmic(10, 20, Units.MICROS);

  private static final int LINEAR_TICKS = 6;

  private final Function<DoubleSummaryStatistics, Scale> fit;

  /**
   * An axis that has been fitted to its values.
   *
   * @param position gives where a value lies along it, from 0 to 1
   * @param ticks the label at each value that has a grid line
   */
  record Scale(DoubleUnaryOperator position, SortedMap<Double, String> ticks) {}

  private ChartAxis(Function<DoubleSummaryStatistics, Scale> fit) {
    this.fit = fit;
  }

  /** An axis from zero, with ticks at 1, 2 or 5 times a power of ten. */
  public static ChartAxis linear(DoubleFunction<String> label) {
    return new ChartAxis(
        values -> {
          double most = values.getMax() > 0 ? values.getMax() : 1;
          double unit = label instanceof Units.Micros times ? times.unitOf(most) : 1;
          double decade = unit * Math.pow(10, Math.floor(Math.log10(most / unit / LINEAR_TICKS)));
          double step =
              decade
                  * Stream.of(1, 2, 5)
                      .filter(factor -> factor * decade >= most / LINEAR_TICKS)
                      .findFirst()
                      .orElse(10);
          int steps = (int) Math.ceil(most / step);
          SortedMap<Double, String> ticks = new TreeMap<>(Map.of(0.0, "0"));
          IntStream.rangeClosed(1, steps)
              .forEach(tick -> ticks.put(tick * step, label.apply(tick * step)));
          return new Scale(value -> value / step / steps, ticks);
        });
  }

  Scale over(DoubleStream values) {
    return fit.apply(values.summaryStatistics());
  }

  private static ChartAxis logarithmic(int base, int mostTicks, DoubleFunction<String> label) {
    // Rounded, so that an exact power does not fall just short of its tick.
    DoubleUnaryOperator log = value -> Math.rint(Math.log(value) / Math.log(base) * 1e9) / 1e9;
    return new ChartAxis(
        values -> {
          int first = (int) Math.floor(log.applyAsDouble(values.getMin()));
          int powers = Math.max(1, (int) Math.ceil(log.applyAsDouble(values.getMax())) - first);
          SortedMap<Double, String> ticks = new TreeMap<>();
          for (int power = 0; power <= powers; power += (powers + mostTicks - 1) / mostTicks) {
            double value = Math.pow(base, first + power);
            ticks.put(value, label.apply(value));
          }
          return new Scale(value -> (log.applyAsDouble(value) - first) / powers, ticks);
        });
  }
}
