package weft.campaign;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import weft.result.Result;
import weft.scenario.Amendments;
import weft.scenario.CampaignSpec;
import weft.scenario.Scenario;
import weft.training.Layout;
import weft.training.Training;

/** The job's pace in each condition, from one emulated run of it. */
final class Paces {
  /**
   * Higher counts are emulated at the next power of two, so that a long campaign has few states.
   */
  private static final int EXACT_COUNTS = 4;

  private final Scenario scenario;
  private final CampaignSpec spec;
  private final Function<Scenario, Result> emulator;
  private final Optional<Layout> layout;
  private final Map<State, Result> results = new LinkedHashMap<>();
  private final Map<Condition, Pace> paces = new HashMap<>();

  /** The shares of the whole job's copies that it has, and of its progress that it makes. */
  record Pace(double size, double progress) {
    static final Pace STOPPED = new Pace(0, 0);
  }

  private record State(int lostCopies, int deadLinks, int slowGpus) {}

  Paces(Scenario scenario, CampaignSpec spec, Function<Scenario, Result> emulator) {
    this.scenario = scenario;
    this.spec = spec;
    this.emulator = emulator;
    this.layout = Campaign.trainingOf(scenario).map(Training::layout);
    results.put(new State(0, 0, 0), emulator.apply(scenario));
  }

  Result whole() {
    return results.values().iterator().next();
  }

  Collection<Result> emulated() {
    return results.values();
  }

  List<CampaignResult.State> states() {
    return results.entrySet().stream()
        .map(
            entry ->
                new CampaignResult.State(
                    entry.getKey().lostCopies,
                    entry.getKey().deadLinks,
                    entry.getKey().slowGpus,
                    entry.getValue().status().equals(Result.COMPLETED)
                        ? stepS(entry.getValue())
                        : null))
        .toList();
  }

  static double stepS(Result result) {
    return result.training() != null
        ? result.training().stepTimeS()
        : result.timeUs() / 1e6 / (result.collective() == null ? 1 : result.collective().count());
  }

  Pace of(Condition condition) {
    return paces.computeIfAbsent(condition, this::measure);
  }

  /** Whether any data-parallel copy is left. */
  boolean runsWithout(int nodes) {
    return lostCopies(nodes) < copies();
  }

  private Pace measure(Condition condition) {
    int lost = lostCopies(condition.missingNodes());
    int unit = layout.map(Layout::fewestCopies).orElse(1);
    State state =
        new State(
            Math.min(copies() - unit, unit * coarse(lost / unit)),
            coarse(condition.deadLinks()),
            coarse(condition.slowGpus()));
    Result result = results.computeIfAbsent(state, key -> emulator.apply(scenarioOf(key)));
    double size = 1 - (double) lost / copies();
    // A healthy job is the yardstick, though a lost link can happen to part two colliding flows.
    return new Pace(
        size,
        result.status().equals(Result.COMPLETED)
            ? size * Math.min(1, stepS(whole()) / stepS(result))
            : 0);
  }

  private int copies() {
    return layout.map(Layout::dp).orElse(1);
  }

  /** GPUs that the layout leaves over stand in first. */
  private int lostCopies(int nodes) {
    if (nodes == 0) {
      return 0;
    }
    Layout whole = layout.orElseThrow();
    long gpus = scenario.ranks() - (long) nodes * scenario.cluster().topology().gpusPerNode();
    long left = Math.max(0, gpus) / (whole.ranks() / whole.dp());
    return whole.dp() - (int) Math.min(whole.dp(), left - left % whole.fewestCopies());
  }

  private Scenario scenarioOf(State state) {
    Scenario sized =
        state.lostCopies == 0
            ? scenario
            : Amendments.withCopies(scenario, layout.orElseThrow(), copies() - state.lostCopies);
    return Amendments.worn(sized, state.deadLinks, state.slowGpus, spec.stragglerSpeed());
  }

  private static int coarse(int count) {
    return count <= EXACT_COUNTS ? count : Integer.highestOneBit(count - 1) * 2;
  }
}
