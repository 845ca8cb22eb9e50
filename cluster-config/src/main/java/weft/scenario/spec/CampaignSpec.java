package weft.scenario.spec;

import java.util.List;
import java.util.Optional;
import weft.units.Bandwidth;

/**
 * Days or months of one job under random failures. Its times are seconds, as a year of picoseconds
 * would not fit a long.
 *
 * @param intervalS the work between two checkpoints; empty for the best
 * @param checkpointS empty to derive it from the model and {@code storageSpeed}
 * @param stallS the part of that for which the job stops, if the rest is written in the background
 * @param failureRates none if a log replaces them
 * @param stragglerSpeed the share of its speed that a slow GPU keeps
 */
public record CampaignSpec(
    double durationS,
    Optional<Double> intervalS,
    Optional<Double> checkpointS,
    Optional<Double> stallS,
    Bandwidth storageSpeed,
    Restarts restarts,
    int seeds,
    List<FailureRate> failureRates,
    Optional<FailureLog> log,
    double stragglerSpeed) {

  public static final double YEAR_S = 365.25 * 86_400;

  /**
   * What follows a failure, as the {@code recovery} block says.
   *
   * @param spareGpus beside the job's own
   */
  public record Restarts(
      RecoverySpec.Policy policy,
      int spareGpus,
      double watchdogS,
      double restartS,
      double regroupS) {}

  /** What a failure leaves broken until it is repaired. */
  public enum Damage {
    NOTHING,
    NODE,
    RACK,
    LINK,
    /** The only damage that does not stop the job. */
    SLOW_GPU
  }

  /** What can fail. */
  public enum Component {
    GPU(Damage.NODE),
    HBM(Damage.NODE),
    SRAM(Damage.NODE),
    GPU_PROCESSOR(Damage.NODE),
    CPU(Damage.NODE),
    HOST(Damage.NODE),
    SOFTWARE(Damage.NOTHING),
    NETWORK(Damage.LINK),
    RACK(Damage.RACK),
    STRAGGLER(Damage.SLOW_GPU);

    private final Damage damage;

    Component(Damage damage) {
      this.damage = damage;
    }

    public Damage damage() {
      return damage;
    }
  }

  /** How often a component fails anywhere in the job, and how long its repair takes. */
  public record FailureRate(Component component, double perS, double repairS) {}

  public double failuresPerS() {
    return failureRates.stream().mapToDouble(FailureRate::perS).sum();
  }
}
