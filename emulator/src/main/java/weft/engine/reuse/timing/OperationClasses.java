package weft.engine.reuse.timing;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * In a run of very many jobs, like operations of different jobs share their excerpts. What an
 * excerpt took, over what its busiest port needs, corrects the bound of every other in its class. A
 * few of those are emulated all the same, as an audit.
 */
public final class OperationClasses {
  /**
   * An operation that takes over so many times its bound waits for something else than its ports.
   */
  private static final double MOST_PER_BOUND = 2;

  /** Bounds within this factor of an emulated one need no second audit of their class. */
  private static final double LIKE_BOUNDS = 1.4;

  private final Map<List<Object>, List<Sample>> samples = new HashMap<>();
  private final Map<List<Object>, Double> errors = new HashMap<>();
  private double auditHops;

  /** An operation that was emulated, with the bound of its worst part. */
  record Sample(Recorder.Recorded recorded, double boundPs, double payloadBytes) {
    double psAt(double otherBoundPs) {
      double takenPs = recorded.takenPs()[0];
      return Math.max(
          otherBoundPs,
          takenPs
              + Math.min(MOST_PER_BOUND, takenPs / Math.max(1, boundPs))
                  * (otherBoundPs - boundPs));
    }
  }

  /** All audits together keep to this work. */
  public OperationClasses(double auditHops) {
    this.auditHops = auditHops;
  }

  /** The times of an operation: from its class, or else from {@code emulate}. */
  Recorder.Recorded timesOf(
      PlacedOperation operation, RouteAnalysis routeAnalysis, Supplier<Recorder.Recorded> emulate) {
    int[] order = routeAnalysis.worstFirst();
    double boundPs = routeAnalysis.boundPs()[order[0]];
    List<Object> key = operation.classOf(order[0]);
    List<Sample> known = samples.computeIfAbsent(key, any -> new ArrayList<>());
    Optional<Sample> nearest =
        known.stream().min(Comparator.comparingDouble(sample -> ratio(sample.boundPs, boundPs)));
    if (nearest.isPresent()) {
      Sample like = nearest.get();
      double hops = (double) like.recorded.outcome().report().counters().chunkHops;
      if (hops > auditHops || (known.size() > 1 && ratio(like.boundPs, boundPs) < LIKE_BOUNDS)) {
        return new Recorder.Recorded(
            IntStream.of(order)
                .mapToDouble(part -> like.psAt(routeAnalysis.boundPs()[part]))
                .toArray(),
            like.recorded.outcome(),
            like.recorded.times() * routeAnalysis.payloadBytes() / Math.max(1, like.payloadBytes),
            false,
            errors.getOrDefault(key, 0.0),
            like.recorded.shares());
      }
      auditHops -= hops;
    }
    Recorder.Recorded own = emulate.get();
    nearest.ifPresent(like -> errors.put(key, Math.abs(like.psAt(boundPs) / own.takenPs()[0] - 1)));
    if (Double.isFinite(own.takenPs()[0])) {
      known.add(new Sample(own, boundPs, routeAnalysis.payloadBytes()));
    }
    return own;
  }

  private static double ratio(double one, double other) {
    return (1 + Math.max(one, other)) / (1 + Math.min(one, other));
  }
}
