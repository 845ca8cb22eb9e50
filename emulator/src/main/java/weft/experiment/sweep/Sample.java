package weft.experiment.sweep;

import com.google.common.math.Stats;
import java.util.List;
import java.util.Optional;

/**
 * A figure of one design on several seeds, and half the range over which timing alone moves one.
 */
record Sample(List<Double> values, double scatter) {
  /** Student's t for 95%, both sides, by the degrees of freedom from 1. */
  private static final double[] T_95 = {
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228
  };

  double mean() {
    return Stats.meanOf(values);
  }

  /** Half the width of the mean's 95% interval; for a single seed, of its range if it has one. */
  Optional<Double> margin() {
    return values.size() < 2
        ? Optional.of(scatter).filter(half -> half > 0)
        : Optional.of(criticalT(values.size() - 1) * Math.sqrt(varianceOfMean()));
  }

  /** Whether it is faster by more than chance explains, by Welch's test. */
  boolean beats(Sample other) {
    double variance = varianceOfMean() + other.varianceOfMean();
    return other.mean() - mean()
        > (variance == 0
            ? scatter + other.scatter
            : criticalT(variance * variance / (freedomTerm() + other.freedomTerm()))
                * Math.sqrt(variance));
  }

  Sample over(double unit) {
    return new Sample(values.stream().map(value -> value / unit).toList(), scatter / unit);
  }

  private double varianceOfMean() {
    return values.size() < 2 ? 0 : Stats.of(values).sampleVariance() / values.size();
  }

  private double freedomTerm() {
    return varianceOfMean() * varianceOfMean() / Math.max(1, values.size() - 1);
  }

  /** Past the table, the first terms of its series are within 0.002. */
  private static double criticalT(double freedom) {
    int whole = (int) Math.max(1, freedom + 1e-9);
    return whole <= T_95.length ? T_95[whole - 1] : 1.96 + 2.372 / whole + 3.0 / whole / whole;
  }
}
