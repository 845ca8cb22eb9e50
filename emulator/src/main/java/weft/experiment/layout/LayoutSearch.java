package weft.experiment.layout;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.experiment.run.ScenarioPool;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReaders;
import weft.scenario.spec.Scenario;
import weft.workload.core.WorkloadKind;
import weft.workload.core.WorkloadReport;

/**
 * Emulates layouts in the order of their estimates. It skips those whose bound is no better than
 * the best so far, and ends when the estimates have fallen too far behind or its budget of work is
 * spent. No clock decides, so it finds the same on any machine.
 */
public final class LayoutSearch {
  public static final int USUAL_TOP = 8;

  private static final int BATCH = 4;
  private static final int MOST_RUNS = 40;
  private static final double MOST_CHUNK_HOPS = 4e8;

  /**
   * An estimate is trusted to this factor, after what the emulated layouts say of the estimates.
   */
  private static final double DOUBT = 1.08;

  private final Function<List<String>, Scenario> scenarioWith;
  private final ScenarioPool pool;
  private final List<Tried> tried = new ArrayList<>();
  private double chunkHops;

  private record Tried(
      WorkloadKind.Layout layout,
      Result result,
      double timeS,
      Optional<WorkloadReport.Shortcoming> shortcoming) {}

  /** {@code scenarioWith} reads the scenario with some overrides. */
  public LayoutSearch(Function<List<String>, Scenario> scenarioWith, ScenarioPool pool) {
    this.scenarioWith = scenarioWith;
    this.pool = pool;
  }

  /** The best layouts that a scenario leaves open. The pool is opened only if there are any. */
  public static RankedLayouts of(
      WorkloadKind kind,
      WorkloadInput input,
      Function<List<String>, Scenario> scenarioWith,
      Supplier<ScenarioPool> pools,
      int top,
      boolean every) {
    List<WorkloadKind.Layout> layouts =
        kind.layouts(input)
            .orElseThrow(
                () ->
                    input
                        .settings()
                        .refuse(
                            WorkloadReaders.TYPE,
                            "only one job of training or serving has layouts to search"));
    if (layouts.isEmpty()) {
      throw input
          .settings()
          .refuse(
              WorkloadReaders.TYPE,
              "no layout suits the keys that are given and fits the GPUs' memory; give fewer keys,"
                  + " or more GPUs");
    }
    try (ScenarioPool pool = pools.get()) {
      return new LayoutSearch(
              set ->
                  scenarioWith.apply(
                      Stream.concat(set.stream(), kind.trialSettings().stream()).toList()),
              pool)
          .among(layouts, top, every)
          .top(top);
    }
  }

  /**
   * At least {@code fewest} are emulated, if there are so many. With {@code every}, all are that
   * their bounds do not rule out.
   */
  public RankedLayouts among(List<WorkloadKind.Layout> layouts, int fewest, boolean every) {
    Deque<WorkloadKind.Layout> left =
        layouts.stream()
            .sorted(Comparator.comparingDouble(WorkloadKind.Layout::estimateS))
            .collect(Collectors.toCollection(ArrayDeque::new));
    while (!left.isEmpty() && (every || tried.size() < fewest || isWorthTrying(left.element()))) {
      emulate(Stream.generate(left::remove).limit(Math.min(BATCH, left.size())).toList());
      left.removeIf(layout -> tried.size() >= fewest && layout.boundS() >= bestS());
    }
    return new RankedLayouts(
        layouts.size(),
        tried.size(),
        tried.stream()
            .sorted(
                Comparator.comparing((Tried each) -> !isSound(each))
                    .thenComparingDouble(Tried::timeS))
            .map(
                each ->
                    new RankedLayouts.Entry(
                        each.layout.set(),
                        each.shortcoming
                            .map(WorkloadReport.Shortcoming::status)
                            .orElse(each.result.status()),
                        each.result.workload()))
            .toList());
  }

  private boolean isWorthTrying(WorkloadKind.Layout next) {
    double leastRatio =
        tried.stream()
            .filter(LayoutSearch::isSound)
            .mapToDouble(each -> each.timeS / each.layout.estimateS())
            .min()
            .orElse(0);
    return tried.size() < MOST_RUNS
        && chunkHops < MOST_CHUNK_HOPS
        && next.estimateS() * leastRatio < DOUBT * bestS();
  }

  private void emulate(List<WorkloadKind.Layout> batch) {
    List<Scenario> scenarios =
        batch.stream()
            .map(layout -> scenarioWith.apply(RankedLayouts.settingsOf(layout.set())))
            .toList();
    List<Result> results = pool.results(scenarios);
    for (int at = 0; at < batch.size(); at++) {
      Result result = results.get(at);
      long memoryBytes = scenarios.get(at).cluster().gpuMemoryBytes();
      Optional<WorkloadReport> report = result.workload().report();
      chunkHops += (double) result.engine().chunkHops();
      tried.add(
          new Tried(
              batch.get(at),
              result,
              report.flatMap(WorkloadReport::tailUs).orElse(result.timeUs()) / 1e6,
              report.flatMap(own -> own.shortcoming(memoryBytes))));
    }
  }

  private double bestS() {
    return tried.stream()
        .filter(LayoutSearch::isSound)
        .mapToDouble(Tried::timeS)
        .min()
        .orElse(Double.POSITIVE_INFINITY);
  }

  private static boolean isSound(Tried one) {
    return one.result.status().equals(Result.COMPLETED) && one.shortcoming.isEmpty();
  }
}
