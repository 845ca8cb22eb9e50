package weft.engine.reuse.timing;

import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import weft.engine.core.ShardReport;
import weft.engine.path.Blame;
import weft.engine.reuse.route.Footprint;
import weft.fault.Fault;

/**
 * What one occurrence of an operation, by all of its groups, adds to a run's totals. Each is booked
 * under its own identity.
 */
public final class Occurrence {
  private final Footprint footprint;
  private final double payloadBytes;
  private final Map<Blame, Double> shares;
  private final Optional<Observed> observed;

  /**
   * The queues, pauses and losses that an excerpt saw.
   *
   * @param times what its counters are multiplied by
   * @param portTimes what its ports' counters are multiplied by; 0 if it ran on the ports of a like
   *     operation
   * @param faults the position in the scenario of each of its faults
   * @param timed whether it ran at the very time of this occurrence
   */
  public record Observed(
      ShardReport report, double times, double portTimes, List<Integer> faults, boolean timed) {}

  public Occurrence(Footprint footprint, double payloadBytes, Optional<Observed> observed) {
    this(footprint, payloadBytes, observed, Map.of());
  }

  /** {@code shares} are those of its excerpt's critical path. */
  Occurrence(
      Footprint footprint,
      double payloadBytes,
      Optional<Observed> observed,
      Map<Blame, Double> shares) {
    this.shares = shares;
    this.footprint = footprint;
    this.payloadBytes = payloadBytes;
    this.observed = observed;
  }

  public Footprint footprint() {
    return footprint;
  }

  public double payloadBytes() {
    return payloadBytes;
  }

  public Optional<Observed> observed() {
    return observed;
  }

  /**
   * Divides a delay among the faults on its critical path, by their positions in the scenario. If
   * none is there, a suspect gets it all.
   */
  public Map<Integer, Double> divide(double delayPs, int suspect) {
    Map<Integer, Double> parts = new TreeMap<>();
    shares.forEach(
        (blame, share) -> {
          if (blame.fault() != Fault.NONE) {
            parts.merge(observed.orElseThrow().faults().get(blame.fault()), share, Double::sum);
          }
        });
    double sum = parts.values().stream().mapToDouble(Double::doubleValue).sum();
    return sum > 0
        ? Maps.transformValues(parts, share -> delayPs * share / sum)
        : Map.of(suspect, delayPs);
  }
}
