package weft.analysis.energy;

import com.google.common.primitives.Doubles;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import weft.analysis.result.Result;
import weft.event.BusyMeter;
import weft.event.BusyMeters;
import weft.input.Words;
import weft.inventory.Inventory;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.EnergySpec;
import weft.units.Time;

/**
 * A run's power draw over time. Each part draws its idle share of its rating. The rest is in
 * proportion to the traffic on its links or, for a GPU, to its compute time.
 */
public final class PowerTrace {
  private static final double PICOJOULES_PER_JOULE = 1e12;
  private static final double FLOPS_PER_EXAFLOP = 1e18;
  private static final double JOULES_PER_KWH = 3.6e6;

  private final ClusterSpec cluster;
  private final Inventory inventory;
  private final long endPs;
  private final long binPs;
  private final Map<Inventory.Part, double[]> wattsByPart = new EnumMap<>(Inventory.Part.class);
  private final double[] watts;
  private final double[] gridWatts;
  private double batterySwingJoules;

  /** The draw between two times: that of the load, and what the grid supplies after a battery. */
  public record Interval(double fromUs, double toUs, double loadKw, double gridKw) {}

  public PowerTrace(ClusterSpec cluster, BusyMeters meters, long endPs) {
    this.cluster = cluster;
    this.inventory = Inventory.of(cluster);
    this.endPs = Math.max(1, endPs);

    binPs = meters.compute().binPs();
    watts = new double[(int) ((this.endPs - 1) / binPs + 1)];
    for (Inventory.Part part : inventory.parts().keySet()) {
      double[] own =
          IntStream.range(0, watts.length)
              .mapToDouble(bin -> inventory.of(part).watts() * shareOfRating(part, meters, bin))
              .toArray();
      wattsByPart.put(part, own);
      Arrays.setAll(watts, bin -> watts[bin] + own[bin]);
    }
    gridWatts = cluster.energy().battery().map(this::smoothed).orElse(watts);
  }

  /** {@code flops} are the useful ones of all GPUs in sum. */
  public Result.Energy energy(double deliveredBytes, double flops, double hottestC) {
    EnergySpec spec = cluster.energy();
    Map<String, Double> byPart = new LinkedHashMap<>();
    wattsByPart.forEach(
        (part, own) -> byPart.put(Words.of(part).replace('-', '_'), brief(joules(own))));
    double networkJoules =
        wattsByPart.entrySet().stream()
            .filter(part -> part.getKey().joinsGpus())
            .mapToDouble(part -> joules(part.getValue()))
            .sum();
    double seconds = Time.seconds((double) endPs);
    double usd = spec.usd(joules(watts), inventory.total().usd(), seconds);

    DoubleSummaryStatistics load = Arrays.stream(watts).summaryStatistics();
    DoubleSummaryStatistics grid = Arrays.stream(gridWatts).summaryStatistics();
    return new Result.Energy(
        brief(joules(watts)),
        brief(joules(watts) * spec.pue()),
        byPart,
        deliveredBytes == 0
            ? null
            : brief(networkJoules * PICOJOULES_PER_JOULE / Byte.SIZE / deliveredBytes),
        brief(joules(watts) / seconds / 1e3),
        brief(load.getMax() / 1e3),
        brief((load.getMax() - load.getMin()) / 1e3),
        spec.battery().isEmpty()
            ? null
            : new Result.Battery(
                brief((grid.getMax() - grid.getMin()) / 1e3),
                brief(batterySwingJoules / JOULES_PER_KWH)),
        brief(usd),
        flops == 0 ? null : brief(usd / flops * FLOPS_PER_EXAFLOP),
        brief(hottestC));
  }

  public List<Interval> intervals() {
    return IntStream.range(0, watts.length)
        .mapToObj(
            bin ->
                new Interval(
                    bin * binPs / 1e6,
                    Math.min(endPs, (bin + 1) * binPs) / 1e6,
                    brief(watts[bin] / 1e3),
                    brief(gridWatts[bin] / 1e3)))
        .toList();
  }

  private double shareOfRating(Inventory.Part part, BusyMeters meters, int bin) {
    EnergySpec spec = cluster.energy();
    if (part == Inventory.Part.GPUS) {
      return share(
          spec.gpuIdleShare(),
          meters.compute(),
          (double) BusyMeters.FULL_SPEED * inventory.of(part).count(),
          bin);
    }
    return part.medium()
        .map(
            medium ->
                share(
                    spec.networkIdleShare(), meters.of(medium), 2.0 * inventory.links(medium), bin))
        .orElse(1.0);
  }

  private double share(double idle, BusyMeter meter, double fullWeight, int bin) {
    return idle
        + (1 - idle) * Math.min(1, meter.busyPs(bin) / Math.max(1, fullWeight) / lengthPs(bin));
  }

  /** The grid begins at the run's mean and the battery half full, as in the midst of a long job. */
  private double[] smoothed(EnergySpec.Battery battery) {
    double[] grid = new double[watts.length];
    double aimWatts = joules(watts) / endPs * Time.SECOND_PS;
    double givenJoules = 0;
    DoubleSummaryStatistics given = new DoubleSummaryStatistics();
    given.accept(0);
    for (int bin = 0; bin < grid.length; bin++) {
      double seconds = Time.seconds((double) lengthPs(bin));
      aimWatts +=
          (watts[bin] - aimWatts)
              * -StrictMath.expm1((double) -lengthPs(bin) / battery.smoothing().ps());
      double wantedWatts =
          Doubles.constrainToRange(watts[bin] - aimWatts, -1e3 * battery.kw(), 1e3 * battery.kw());
      double nextJoules =
          Doubles.constrainToRange(
              givenJoules + wantedWatts * seconds, -battery.joules() / 2, battery.joules() / 2);
      grid[bin] = watts[bin] - (nextJoules - givenJoules) / seconds;
      givenJoules = nextJoules;
      given.accept(givenJoules);
    }
    batterySwingJoules = given.getMax() - given.getMin();
    return grid;
  }

  private double joules(double[] values) {
    return IntStream.range(0, values.length).mapToDouble(bin -> values[bin] * lengthPs(bin)).sum()
        / Time.SECOND_PS;
  }

  private long lengthPs(int bin) {
    return Math.min(binPs, endPs - bin * binPs);
  }

  private static double brief(double figure) {
    return BigDecimal.valueOf(figure).round(new MathContext(6)).doubleValue();
  }
}
