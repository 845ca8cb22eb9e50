package weft.experiment.weakest;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.engine.path.PortRow;
import weft.experiment.run.ScenarioPool;
import weft.experiment.run.ScenarioTask;
import weft.fault.FaultType;
import weft.input.Words;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.Scenario;
import weft.settings.Hocon;

/**
 * Divides a tier into waves that can be drained within a slowdown. Every wave that it gives has
 * been run.
 */
public final class DrainSearch {
  /**
   * A wave is full when no other part fits into it. Of more than so many others, a sample is tried.
   */
  private static final int FEW_PARTS = 16;

  private static final int SAMPLED_PARTS = 4;

  private final Scenario scenario;
  private final ScenarioPool pool;
  private final double maxSlowdown;
  private final boolean every;
  private final Result healthy;
  private final Suspects suspects;
  private final Map<List<String>, CompletableFuture<Result>> tried = new HashMap<>();

  /** With {@code every}, each part that is left is tried in each wave. */
  public DrainSearch(Scenario scenario, ScenarioPool pool, double maxSlowdown, boolean every) {
    this.scenario = scenario;
    this.pool = pool;
    this.maxSlowdown = maxSlowdown;
    this.every = every;
    ScenarioTask.Output undisturbed = FaultHarm.runHealthy(scenario, pool);
    healthy = undisturbed.result();
    suspects = new Suspects(scenario, PortRow.unpack(undisturbed.ports()));
  }

  public DrainPlan plan(String tier) {
    List<String> left =
        new ArrayList<>(
            suspects.spread(tier).stream().map(suspect -> suspect.target().get()).toList());
    List<DrainPlan.Wave> waves = new ArrayList<>();
    List<DrainPlan.Blocked> blocked = new ArrayList<>();
    int size = 1;
    while (!left.isEmpty()) {
      Optional<String> obstacle = obstacleTo(left.subList(0, 1));
      if (obstacle.isPresent()) {
        blocked.add(new DrainPlan.Blocked(left.remove(0), obstacle.get()));
      } else {
        List<String> wave = nextWave(left, size);
        size = wave.size();
        waves.add(
            new DrainPlan.Wave(
                wave,
                Objects.requireNonNull(
                    FaultHarm.of(ScenarioPool.await(start(wave)), healthy).slowdown())));
      }
    }
    return new DrainPlan(tier, maxSlowdown, waves, blocked);
  }

  /** Takes the next wave out of those that are left. It is likely to be of some size. */
  private List<String> nextWave(List<String> left, int likelySize) {
    List<String> wave = new ArrayList<>();
    for (int first = 0; first >= 0; first = firstThatFits(wave, left)) {
      left.add(0, left.remove(first));
      List<String> taken =
          left.subList(0, longestRow(wave, left, Math.max(1, likelySize - wave.size())));
      wave.addAll(taken);
      taken.clear();
    }
    return wave;
  }

  /**
   * How many of the first fit into a wave, given that one does. It steps up from a guess by
   * doubling, and then halves the step.
   */
  private int longestRow(List<String> wave, List<String> left, int guess) {
    int fits = 1;
    int fails = left.size() + 1;
    int next = Math.min(left.size(), Math.max(2, guess));
    for (int step = 1; fails - fits > 1; step *= 2) {
      if (obstacleTo(with(wave, left.subList(0, next))).isEmpty()) {
        fits = next;
      } else {
        fails = next;
      }
      next = fails > left.size() ? Math.min(left.size(), fits + step) : (fits + fails) / 2;
    }
    return fits;
  }

  /** Negative if none does. */
  private int firstThatFits(List<String> wave, List<String> left) {
    int count = every || left.size() <= FEW_PARTS ? left.size() : SAMPLED_PARTS;
    List<Integer> positions =
        IntStream.range(0, count).mapToObj(at -> (int) ((long) at * left.size() / count)).toList();
    positions.forEach(at -> start(with(wave, List.of(left.get(at)))));
    return positions.stream()
        .filter(at -> obstacleTo(with(wave, List.of(left.get(at)))).isEmpty())
        .findFirst()
        .orElse(-1);
  }

  private Optional<String> obstacleTo(List<String> wave) {
    Result result = ScenarioPool.await(start(wave));
    FaultHarm harm = FaultHarm.of(result, healthy);
    Double slowdown = harm.slowdown();
    List<Result.FaultReport> drains =
        result.faults().stream()
            .filter(
                fault ->
                    fault.type().equals(Words.of(FaultType.DRAIN)) && wave.contains(fault.target()))
            .toList();
    if (drains.stream().anyMatch(Result.FaultReport::staysInUse)) {
      return Optional.of("a job cannot do without it");
    }
    if (slowdown == null) {
      return Optional.of("the run ends as " + harm.status());
    }
    if (drains.stream().anyMatch(drain -> drain.bytesLost() > 0)) {
      return Optional.of("bytes are lost");
    }
    return slowdown > maxSlowdown
        ? Optional.of(String.format(Locale.ROOT, "it slows a job %.3f times", slowdown))
        : Optional.empty();
  }

  @CanIgnoreReturnValue
  private CompletableFuture<Result> start(List<String> wave) {
    return tried.computeIfAbsent(
        List.copyOf(wave),
        targets ->
            pool.startResults(
                    List.of(
                        ScenarioEdits.withFaults(
                            scenario,
                            targets.stream()
                                .map(
                                    target ->
                                        "at = 0, type = drain, target = " + Hocon.quoted(target))
                                .toList())))
                .get(0));
  }

  private static List<String> with(List<String> wave, List<String> more) {
    return Stream.concat(wave.stream(), more.stream()).toList();
  }
}
