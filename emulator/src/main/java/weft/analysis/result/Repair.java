package weft.analysis.result;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.fault.FaultType;
import weft.input.Words;
import weft.units.Time;

/**
 * An unhealthy link.
 *
 * @param costUs what the job gains if only this one is repaired; absent if that is unknown
 */
public record Repair(String target, String state, @Nullable Double costUs, boolean costMeasured) {
  /** A smaller share of the run would be written as 0.0%. */
  private static final double NOTHING = 0.0005;

  /** Of links that cost the same, a dead one comes first, and then those that touch more ranks. */
  static List<Repair> inOrder(List<Result.FaultReport> faults) {
    return faults.stream()
        .filter(fault -> fault.state() != null)
        .sorted(
            Comparator.<Result.FaultReport>comparingDouble(
                    fault -> -Math.max(0, Objects.requireNonNullElse(costUsOf(fault), 0.0)))
                .thenComparing(fault -> !fault.type().equals(Words.of(FaultType.LINK_DOWN)))
                .thenComparingInt(fault -> -fault.ranksAffected()))
        .map(
            fault ->
                new Repair(
                    fault.target(),
                    Objects.requireNonNull(fault.state()),
                    costUsOf(fault),
                    Boolean.TRUE.equals(fault.costMeasured())))
        .toList();
  }

  private static @Nullable Double costUsOf(Result.FaultReport fault) {
    return fault.tailCostUs() == null ? fault.costUs() : fault.tailCostUs();
  }

  /** In a line, for a run that took so long. */
  public String describe(double runUs) {
    return target
        + ": "
        + state
        + (costUs == null
            ? ""
            : costUs < NOTHING * runUs
                ? "; repaired alone, it gains nothing"
                : "; it costs "
                    + (costMeasured ? "" : "an estimated ")
                    + Time.ofMicros(costUs)
                    + ", "
                    + Words.percent(costUs / runUs));
  }
}
