package weft.experiment.sweep;

import com.google.common.collect.Lists;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.experiment.run.ScenarioPool;
import weft.experiment.weakest.FailureSearch;
import weft.experiment.weakest.Weaknesses;
import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.spec.Scenario;

/** Every combination of some settings, checked and ready to run. */
public final class Sweep {
  private final Function<List<String>, Scenario> scenarioWith;
  private final int seeds;
  private final List<String> worstTiers;
  private final BiConsumer<RunPlan, Forecast> requireFit;
  private final Set<String> warnings = new LinkedHashSet<>();
  private final List<Combination> combinations;
  private int newRuns;

  /** Some settings with their run on each seed, or with why they cannot run. */
  private record Combination(
      Map<String, String> settings, List<SweptRun> seeds, Optional<BadInputException> refusal) {}

  /**
   * {@code scenarioWith} reads the scenario with some overrides, and {@code requireFit} refuses a
   * run that is too large.
   */
  public Sweep(
      Function<List<String>, Scenario> scenarioWith,
      List<String> axes,
      int seeds,
      List<String> worstTiers,
      BiConsumer<RunPlan, Forecast> requireFit) {
    this.scenarioWith = scenarioWith;
    this.seeds = seeds;
    this.worstTiers = worstTiers;
    this.requireFit = requireFit;
    List<Axis> varied = axes.stream().map(Axis::parse).toList();
    combinations = Axis.combinations(varied, seeds).stream().map(this::planned).toList();
    requireSomethingToCompare(varied, combinations);
  }

  public Set<String> warnings() {
    return warnings;
  }

  /** How many runs it has made, of how many. */
  public String describeWork() {
    return newRuns
        + " of "
        + combinations.stream().mapToInt(each -> each.seeds.size()).sum()
        + " runs were new";
  }

  /** Makes the runs that a folder lacks, and writes the table and the plot there. */
  public Designs run(Path where, ScenarioPool pool, List<String> fields, Consumer<String> warn) {
    SweepFolder folder = new SweepFolder(where, pool.build());
    Map<Path, SweptRun> missing = new LinkedHashMap<>();
    combinations.stream()
        .flatMap(each -> each.seeds.stream())
        .filter(run -> !Files.exists(folder.runOf(run.source())))
        .forEach(run -> missing.put(folder.runOf(run.source()), run));
    SweptRun.makeAll(missing, pool, warn);
    newRuns = missing.size();
    Designs designs =
        new Designs(
            combinations.stream()
                .map(
                    each ->
                        each.refusal
                            .map(why -> Design.refused(each.settings, why))
                            .orElseGet(
                                () ->
                                    Design.read(
                                            each.seeds.stream()
                                                .map(run -> folder.runOf(run.source()))
                                                .toList(),
                                            worstFailure(each.seeds.get(0), pool, warn))
                                        .with(each.settings)))
                .toList(),
            fields);
    folder.write(designs);
    designs
        .idleKeys()
        .forEach(key -> warn.accept(Words.quote(key) + " changed nothing in these runs"));
    return designs;
  }

  private Combination planned(Map<String, String> settings) {
    try {
      Scenario scenario = checked(settings);
      if (!worstTiers.isEmpty()) {
        FailureSearch.tiers(SweptRun.firstRunOf(scenario), worstTiers);
      }
      List<SweptRun> runs = Lists.newArrayList(new SweptRun(scenario));
      while (runs.size() < seeds) {
        Map<String, String> reseeded = new LinkedHashMap<>(settings);
        reseeded.put("seed", Long.toString(scenario.seed() + runs.size()));
        runs.add(new SweptRun(checked(reseeded)));
      }
      return new Combination(settings, runs, Optional.empty());
    } catch (BadInputException e) {
      return new Combination(settings, List.of(), Optional.of(e));
    }
  }

  /** Refuses a sweep of which nothing can run, or that varies a key which no run reads. */
  private static void requireSomethingToCompare(List<Axis> varied, List<Combination> combinations) {
    List<Combination> valid = combinations.stream().filter(each -> each.refusal.isEmpty()).toList();
    if (valid.isEmpty()) {
      Combination first = combinations.get(0);
      BadInputException why = first.refusal.orElseThrow();
      throw first.settings.isEmpty()
          ? why
          : new BadInputException(
              "with "
                  + overridesOf(first.settings).stream()
                      .map(Words::quote)
                      .collect(Collectors.joining(", ")),
              String.valueOf(why.getMessage()));
    }
    for (Axis axis : varied) {
      if (Axis.changesNothing(
          axis.key(), valid, Combination::settings, each -> each.seeds.get(0).source())) {
        throw new BadInputException(
            "--vary " + Words.quote(axis.key()),
            "it has no effect on this machine and workload, so all its rows would be equal; vary"
                + " another key");
      }
    }
  }

  private static List<String> overridesOf(Map<String, String> settings) {
    return settings.entrySet().stream()
        .map(setting -> setting.getKey() + "=" + setting.getValue())
        .toList();
  }

  /** A design that fails by itself has none. */
  private Optional<Weaknesses.Failure> worstFailure(
      SweptRun run, ScenarioPool pool, Consumer<String> warn) {
    if (worstTiers.isEmpty()) {
      return Optional.empty();
    }
    Scenario scenario = SweptRun.firstRunOf(run.scenario());
    try {
      return new FailureSearch(scenario, pool)
          .singles(FailureSearch.tiers(scenario, worstTiers), false).stream().findFirst();
    } catch (BadInputException e) {
      warn.accept("no worst failure: " + e.getMessage());
      return Optional.empty();
    }
  }

  private Scenario checked(Map<String, String> settings) {
    Scenario scenario = scenarioWith.apply(overridesOf(settings));
    RunPlan plan = RunPlan.of(SweptRun.firstRunOf(scenario));
    Forecast forecast = Forecast.of(plan);
    if (Double.isInfinite(forecast.payloadBytes()) && plan.scenario().engine().stopAt().isEmpty()) {
      throw new BadInputException(
          scenario.source().name(),
          "a run of a sweep must end; set workload.repeat or engine.stop-at");
    }
    requireFit.accept(plan, forecast);
    warnings.addAll(scenario.warnings());
    forecast.longRunWarning(1).ifPresent(warnings::add);
    return scenario;
  }
}
