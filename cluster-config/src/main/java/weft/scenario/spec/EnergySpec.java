package weft.scenario.spec;

import java.util.Optional;
import weft.fault.ThermalModel;
import weft.units.Time;

/**
 * What turns a cluster's ratings into energy, heat and money.
 *
 * @param gpuIdleShare of its rating, what a GPU draws while it does not compute
 * @param networkIdleShare the same for links and switches that carry nothing
 * @param pue the facility's power over that of its equipment
 * @param utilisation useful FLOPs over the peak, while a GPU computes
 */
public record EnergySpec(
    double gpuIdleShare,
    double networkIdleShare,
    double pue,
    double usdPerKwh,
    double lifetimeYears,
    double utilisation,
    Optional<Battery> battery,
    ThermalModel thermal) {
  private static final double JOULES_PER_KWH = 3.6e6;
  private static final double SECONDS_PER_YEAR = 365.25 * 86_400;

  /** A battery, which smooths the draw from the grid with a time constant of {@code smoothing}. */
  public record Battery(double kwh, double kw, Time smoothing) {
    public double joules() {
      return kwh * JOULES_PER_KWH;
    }
  }

  /** The cost of the electricity, plus the depreciation of the equipment over that time. */
  public double usd(double joules, double capexUsd, double seconds) {
    return joules / JOULES_PER_KWH * pue * usdPerKwh
        + capexUsd * seconds / (lifetimeYears * SECONDS_PER_YEAR);
  }
}
