package weft.engine.reuse.timing;

import com.google.common.primitives.Doubles;
import java.util.List;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import weft.engine.plan.ReusePlan;
import weft.engine.reuse.excerpt.Excerpt;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.engine.reuse.route.PortIndex;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.scenario.spec.CongestionSpec;
import weft.scenario.spec.NetworkSpec;
import weft.workload.core.GroupTraffic;

/** The excerpts that time the parts which a route analysis has chosen, under some faults. */
record ChosenExcerpts(
    ExcerptRunner runner,
    PortIndex index,
    NetworkSpec network,
    PlacedOperation operation,
    RouteAnalysis routeAnalysis,
    List<Fault> faults) {
  private static final int MOST_RUNS = 12;

  /** The first excerpt's outcome, and the chosen parts' times for the whole operation. */
  record Times(Excerpt.Outcome outcome, double[] wholePs) {}

  /** Lets other members begin all that {@link #times} will need. */
  void offer() {
    runner.offer(first(0));
    second().ifPresent(runner::offer);
  }

  /** The first excerpt alone, from a time on. */
  Excerpt.Outcome from(long startPs) {
    return runner.outcomeOf(first(startPs));
  }

  Times times() {
    second().ifPresent(runner::offer);
    Excerpt.Outcome outcome = from(0);
    return new Times(outcome, wholePs(outcome.meanPs(operation.occurrences())));
  }

  boolean hasRandomLosses() {
    return faults.stream().anyMatch(fault -> fault.type() == FaultType.LINK_ERRORS);
  }

  /** Steps that were left out take what the later ones took. */
  private double[] wholePs(double[] firstPs) {
    double share = routeAnalysis.shareOf(operation);
    Optional<Excerpt.Outcome> second =
        second().filter(any -> Double.isFinite(Doubles.max(firstPs))).map(runner::outcomeOf);
    if (second.isEmpty()) {
      return DoubleStream.of(firstPs).map(ps -> ps / share).toArray();
    }
    if (share < 1) {
      double[] shortPs = second.get().meanPs(operation.occurrences());
      double leftOverGained = (1 - share) / (share - share / ReusePlan.LONG_OVER_SHORT);
      return IntStream.range(0, firstPs.length)
          .mapToDouble(at -> firstPs[at] + Math.max(0, firstPs[at] - shortPs[at]) * leftOverGained)
          .toArray();
    }
    GroupTraffic.Repeats repeats = operation.trafficOf(0).repeats();
    int some = repetitions();
    double[] allPs = second.get().takenPs();
    return IntStream.range(0, firstPs.length)
        .mapToDouble(
            at -> {
              double pacePs = (allPs[at] - some * repeats.computePs() - firstPs[at]) / (some - 1);
              return pacePs + (firstPs[at] - pacePs) / repeats.count();
            })
        .toArray();
  }

  private ExcerptRunner.Request first(long startPs) {
    return request(routeAnalysis.steps(), 1, startPs);
  }

  /**
   * Fewer steps, or several repetitions, show the pace. Random losses have none that two lengths
   * could show.
   */
  private Optional<ExcerptRunner.Request> second() {
    if (hasRandomLosses() || (routeAnalysis.shareOf(operation) == 1 && repetitions() == 0)) {
      return Optional.empty();
    }
    return Optional.of(
        routeAnalysis.shareOf(operation) < 1
            ? request(routeAnalysis.steps() / ReusePlan.LONG_OVER_SHORT, 1, 0)
            : request(routeAnalysis.steps(), repetitions(), 0));
  }

  private int repetitions() {
    return operation.limits().repetitionsOf(operation.trafficOf(0), operation.chunkHopsOf(0));
  }

  private ExcerptRunner.Request request(int steps, int repetitions, long startPs) {
    return new ExcerptRunner.Request(
        operation.excerpt(
            routeAnalysis.chosen(),
            steps,
            repetitions,
            operation.trafficOf(0).repeats().computePs(),
            runs(),
            faults,
            startPs,
            routeAnalysis.freeShares()),
        List.of(operation.trafficOf(routeAnalysis.chosen())));
  }

  /**
   * A queue pair's congestion control remembers its last use, so a recurring operation is run
   * several times. A transition happens only once.
   */
  private int runs() {
    boolean remembers =
        !(network.congestion() instanceof CongestionSpec.Off)
            && operation.trafficOf(0).repeats().count() == 1
            && faults.stream().allMatch(fault -> fault.atPs() < 0)
            && IntStream.of(routeAnalysis.chosenFootprint().ports())
                .anyMatch(port -> !index.model(port).scaleUp());
    double affordable =
        operation.limits().excerptHops()
            / routeAnalysis.shareOf(operation)
            / IntStream.of(routeAnalysis.chosen()).mapToDouble(operation::chunkHopsOf).sum();
    return remembers
        ? (int)
            Math.min(operation.occurrences(), Doubles.constrainToRange(affordable, 2, MOST_RUNS))
        : 1;
  }
}
