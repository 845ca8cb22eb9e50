package weft.analysis.diagnosis;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ToDoubleFunction;
import weft.workload.core.Finding;

/**
 * What each fault cost one job: what the job gains without it.
 *
 * @param byFault has none for a fault that cost nothing by the estimate, or never struck
 * @param measured those that were taken out alone
 * @param all what it gains without any of them
 * @param together the faults whose gains do not add up, if some do not
 */
record FaultCosts(
    Map<Integer, Gain> byFault, Set<Integer> measured, Gain all, List<Integer> together) {
  /** By the evidence of the job's own run. */
  static FaultCosts estimated(JobAccount job) {
    Map<Integer, Gain> gains = new TreeMap<>();
    job.estimates()
        .forEach((fault, share) -> gains.put(fault, new Gain(share, share * job.timePs(), false)));
    return new FaultCosts(
        gains,
        Set.of(),
        new Gain(job.faultShare(), job.faultShare() * job.timePs(), false),
        List.of());
  }

  /**
   * Faults that were only taken out as a group keep their estimates, as far as the group's gain
   * allows.
   */
  static Optional<FaultCosts> measured(int number, JobAccount job, FaultTrials trials) {
    Map<Integer, Gain> estimates = estimated(job).byFault;
    Map<Integer, Gain> gains = new TreeMap<>();
    Set<Integer> measured = new TreeSet<>();
    for (List<Integer> group : trials.groups()) {
      Gain gain = trials.gain(number, group).orElse(Gain.NONE);
      if (group.size() == 1) {
        gains.put(group.get(0), gain);
        measured.add(group.get(0));
      } else {
        double estimate =
            group.stream()
                .mapToDouble(fault -> estimates.getOrDefault(fault, Gain.NONE).share())
                .sum();
        group.stream()
            .filter(estimates::containsKey)
            .forEach(
                fault ->
                    gains.put(
                        fault,
                        estimates
                            .getOrDefault(fault, Gain.NONE)
                            .times(Math.min(1, gain.share() / estimate))));
      }
    }
    return trials
        .gain(number, trials.all())
        .map(
            all ->
                new FaultCosts(
                    gains,
                    measured,
                    all,
                    together(
                        number,
                        trials,
                        all.share() - gains.values().stream().mapToDouble(Gain::share).sum())));
  }

  /** The share of the job's time that is due to faults. */
  double share() {
    return byFault.values().stream().mapToDouble(Gain::share).reduce(all.share(), Math::max);
  }

  /** What only the repair of several gains, as one hides behind another. */
  double hiddenShare() {
    return Math.max(0, share() - sum());
  }

  /** By fault, the part of its share that a dearer one has too, as it arises only from both. */
  Map<Integer, Double> overlaps() {
    Map<Integer, Double> overlaps = new TreeMap<>();
    double left = sum() - share();
    List<Integer> cheapestFirst =
        byFault.keySet().stream()
            .sorted(
                Comparator.comparingDouble(this::shareOf).thenComparing(Comparator.reverseOrder()))
            .toList();
    for (int fault :
        cheapestFirst.stream()
            .limit(Math.max(0, byFault.size() - 1))
            .sorted(Comparator.comparing(each -> !together.contains(each)))
            .toList()) {
      if (left > 1e-9) {
        overlaps.put(fault, Math.min(left, shareOf(fault)));
        left -= shareOf(fault);
      }
    }
    return overlaps;
  }

  double shareOf(int fault) {
    return byFault.getOrDefault(fault, Gain.NONE).share();
  }

  private double sum() {
    return byFault.values().stream().mapToDouble(Gain::share).sum();
  }

  /**
   * The pair that explains most of what the gains fail to add up by, if one does; otherwise all
   * that may.
   */
  private static List<Integer> together(int job, FaultTrials trials, double unexplained) {
    ToDoubleFunction<List<Integer>> explained =
        pair ->
            Math.signum(unexplained)
                * (trials.share(job, pair)
                    - trials.share(job, pair.subList(0, 1))
                    - trials.share(job, pair.subList(1, 2)));
    return trials.pairs().stream()
        .filter(pair -> explained.applyAsDouble(pair) > Math.abs(unexplained) - FaultTrials.NOTABLE)
        .max(Comparator.comparingDouble(explained))
        .orElseGet(
            () ->
                trials.groups().stream()
                    .filter(
                        group -> unexplained > 0 || trials.share(job, group) >= Finding.LEAST_SHOWN)
                    .flatMap(List::stream)
                    .sorted()
                    .toList());
  }
}
