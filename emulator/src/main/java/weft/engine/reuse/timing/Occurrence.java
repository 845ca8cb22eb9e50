package weft.engine.reuse.timing;

import java.util.List;
import java.util.Optional;
import weft.engine.core.ShardReport;
import weft.engine.reuse.route.Footprint;

/**
 * What one occurrence of an operation, by all of its groups, adds to a run's totals. Each is booked
 * under its own identity.
 */
public final class Occurrence {
  private final Footprint footprint;
  private final double payloadBytes;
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
}
