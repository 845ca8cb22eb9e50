package weft.experiment.weakest;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import weft.analysis.result.Result;
import weft.engine.path.PortRow;
import weft.experiment.run.ScenarioPool;
import weft.experiment.run.ScenarioTask;
import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.keys.RunKeys;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.Scenario;

/** Runs a scenario with each of many failures. */
public final class FailureSearch {
  private static final int MOST_AT_ONCE = 1024;

  /**
   * Dozens of runs need small excerpts. What a failure strikes is emulated first, and all runs err
   * alike.
   */
  private static final String EXCERPT_HOPS = "300000";

  private final Scenario scenario;
  private final ScenarioPool pool;
  private final Suspects suspects;
  private final Result healthy;
  private final Map<List<String>, CompletableFuture<Result>> tried = new ConcurrentHashMap<>();

  /** Runs the scenario as it is, which has to complete. */
  public FailureSearch(Scenario given, ScenarioPool pool) {
    scenario =
        given.engine().excerptHops().isPresent()
            ? given
            : ScenarioEdits.replace(given, List.of(), Map.of(RunKeys.EXCERPT_HOPS, EXCERPT_HOPS));
    this.pool = pool;
    ScenarioTask.Output undisturbed = FaultHarm.runHealthy(scenario, pool);
    healthy = undisturbed.result();
    suspects = new Suspects(scenario, PortRow.unpack(undisturbed.ports()));
  }

  /** The tiers that were asked for, or all that the cluster has. */
  public static List<String> tiers(Scenario scenario, List<String> asked) {
    List<String> present = Suspects.tiersOf(scenario);
    List<String> tiers =
        asked.stream().map(tier -> tier.toLowerCase(Locale.ROOT)).distinct().toList();
    for (String tier : tiers) {
      if (!present.contains(tier) && !List.of("gpu", "rack").contains(tier)) {
        throw new BadInputException(
            "the tier " + Words.quote(tier),
            "this cluster has no such tier; name one of " + String.join(", ", present));
      }
    }
    return tiers.isEmpty() ? present : tiers;
  }

  public double healthyUs() {
    return healthy.rankedUs();
  }

  /**
   * The single failures of some tiers, the worst first. With {@code every}, none stands for
   * another.
   */
  public List<Weaknesses.Failure> singles(List<String> tiers, boolean every) {
    List<Supplier<Weaknesses.Failure>> started = new ArrayList<>();
    for (String tier : tiers) {
      for (List<Suspect> group :
          every ? Lists.partition(suspects.of(tier), 1) : suspects.alike(tier)) {
        var unused = start(group.subList(0, 1));
        started.add(() -> failure(tier, group.subList(0, 1), group.size() - 1));
      }
    }
    return started.stream()
        .map(Supplier::get)
        .sorted(Comparator.comparingDouble(failure -> -failure.harm()))
        .toList();
  }

  /**
   * Takes failures from one switch or GPU after another, doubling their count and then halving the
   * step.
   */
  public Weaknesses.Margin margin(String tier, double slowdown) {
    List<Suspect> all = suspects.of(tier);
    List<Suspect> order =
        all.stream()
            .collect(Collectors.groupingBy(Suspect::home, LinkedHashMap::new, Collectors.toList()))
            .values()
            .stream()
            .flatMap(List::stream)
            .limit(MOST_AT_ONCE)
            .toList();
    IntPredicate exceeds = count -> failure(tier, order.subList(0, count), 0).harm() > slowdown;
    int safe = 0;
    int unsafe = 1;
    while (!exceeds.test(unsafe)) {
      if (unsafe == order.size()) {
        return new Weaknesses.Margin(tier, null, all.size(), List.of());
      }
      safe = unsafe;
      unsafe = Math.min(order.size(), 2 * unsafe);
    }
    while (unsafe - safe > 1) {
      int middle = (safe + unsafe) / 2;
      if (exceeds.test(middle)) {
        unsafe = middle;
      } else {
        safe = middle;
      }
    }
    return new Weaknesses.Margin(
        tier,
        unsafe,
        all.size(),
        order.stream().limit(unsafe).map(suspect -> suspect.target().get()).toList());
  }

  /**
   * What some failures do together, under the name of the first. A serving job that loses requests
   * to them has no slowdown.
   */
  private Weaknesses.Failure failure(String tier, List<Suspect> failed, int alike) {
    Result result = ScenarioPool.await(start(failed));
    FaultHarm harm = FaultHarm.of(result, healthy);
    return new Weaknesses.Failure(
        tier,
        Words.of(failed.get(0).type()),
        failed.get(0).target().get(),
        harm.status(),
        harm.slowdown(),
        alike,
        result.jobSummaries().isEmpty() || result.replay() != null ? null : harm.slowdowns());
  }

  private CompletableFuture<Result> start(List<Suspect> failed) {
    return tried.computeIfAbsent(
        failed.stream().map(Suspect::fault).toList(),
        faults -> pool.startResults(List.of(ScenarioEdits.withFaults(scenario, faults))).get(0));
  }
}
