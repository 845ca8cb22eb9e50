package weft.analysis.diagnosis;

import com.google.common.collect.Maps;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.fault.Fault;
import weft.workload.core.WorkloadEvidence;

/**
 * Divides the ordinary time of a training job as its ranks have counted it. A path cannot: it may
 * run through a chain of collectives that compute all but hides, and it never sees a stage wait.
 *
 * @param countedPs as {@link WorkloadEvidence#splitPs} gives it
 */
record StepSplit(Map<String, Double> countedPs) {
  private static final Blame BUBBLE = Blame.on(Cause.PIPELINE_BUBBLE);

  /**
   * Faults keep their time, and congestion as much as the ranks felt. Both come out of the ranks'
   * waits.
   */
  void impose(Map<Blame, Double> timesPs, boolean completed) {
    if (countedPs.isEmpty()) {
      return;
    }
    Map<Blame, Double> partsPs = new LinkedHashMap<>();
    countedPs.forEach((name, ps) -> partsPs.put(blameOf(name), ps));
    Map<Blame, Double> sendsPs =
        new LinkedHashMap<>(only(timesPs, cause -> cause == Cause.PIPELINE_COMMUNICATION));
    double felt =
        (sumOf(only(partsPs, Cause::isOfCollectives)) + sumOf(sendsPs))
            / (sumOf(only(timesPs, Cause::isOfCollectives)) + sumOf(sendsPs));
    Map<Blame, Double> onFabricPs =
        new LinkedHashMap<>(
            Maps.filterKeys(
                only(timesPs, Cause::isOfCollectives),
                blame -> blame.target().equals(Blame.FABRIC)));
    onFabricPs.replaceAll(
        (blame, ps) -> ps / sumOf(only(timesPs, cause -> cause == blame.cause())));

    double allPs = sumOf(timesPs);
    only(timesPs, cause -> cause.isOfTheJobItself() || (completed && cause == Cause.UNATTRIBUTED))
        .clear();
    Maps.filterKeys(
            timesPs,
            blame -> blame.fault() == Fault.NONE && blame.cause() != Cause.UNATTRIBUTED && felt < 1)
        .replaceAll((blame, ps) -> felt * ps);
    fit(partsPs, allPs - sumOf(timesPs));

    // The step counts the wait for another stage's message as a part of its bubble.
    double sentPs = Math.min(sumOf(sendsPs), partsPs.getOrDefault(BUBBLE, 0.0));
    partsPs.merge(BUBBLE, -sentPs, Double::sum);
    scale(sendsPs, sentPs);
    onFabricPs.forEach(
        (blame, share) -> {
          double ps = share * partsPs.getOrDefault(Blame.on(blame.cause()), 0.0);
          partsPs.merge(Blame.on(blame.cause()), -ps, Double::sum);
          partsPs.put(blame, ps);
        });
    timesPs.putAll(partsPs);
    timesPs.putAll(sendsPs);
    timesPs.values().removeIf(ps -> ps <= 0);
  }

  /** Shortens the waits first and compute last, or lengthens all alike. */
  private static void fit(Map<Blame, Double> partsPs, double roomPs) {
    List<Predicate<Cause>> inTurn =
        List.of(Cause::isOfCollectives, BUBBLE.cause()::equals, Cause.CHECKPOINT::equals);
    for (Predicate<Cause> causes : inTurn) {
      Map<Blame, Double> some = only(partsPs, causes);
      scale(some, Math.max(0, sumOf(some) - Math.max(0, sumOf(partsPs) - roomPs)));
    }
    scale(partsPs, roomPs);
  }

  private static Blame blameOf(String name) {
    return switch (name) {
      case WorkloadEvidence.COMPUTE -> Blame.on(Cause.COMPUTE);
      case WorkloadEvidence.BUBBLE -> BUBBLE;
      default -> Blame.on(Cause.LATENCY).during(name);
    };
  }

  private static Map<Blame, Double> only(Map<Blame, Double> timesPs, Predicate<Cause> causes) {
    return Maps.filterKeys(timesPs, blame -> causes.test(blame.cause()));
  }

  private static void scale(Map<Blame, Double> timesPs, double toPs) {
    double factor = toPs / Math.max(Double.MIN_NORMAL, sumOf(timesPs));
    timesPs.replaceAll((blame, ps) -> ps == 0 ? 0 : ps * factor);
  }

  private static double sumOf(Map<Blame, Double> timesPs) {
    return timesPs.values().stream().mapToDouble(Double::doubleValue).sum();
  }
}
