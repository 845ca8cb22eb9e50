package weft.bench;

import com.google.common.collect.Sets;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.engine.path.PortRow;
import weft.experiment.run.ScenarioRunner;
import weft.runtime.control.Member;
import weft.runtime.membership.Membership;
import weft.runtime.shard.WorkCounters;
import weft.topology.Topology;

/**
 * How far a run that reuses times is from the whole emulation. Errors are shares of the whole run's
 * figures.
 *
 * @param tierError the largest in the bytes of any tier of the fabric
 * @param portError the largest in the bytes of any port that carried at least a hundredth of the
 *     busiest one's
 */
public record ReuseError(
    Result reused, Result whole, double timeError, double tierError, double portError) {
  private static final double NOTABLE_PORT = 0.01;

  /** Adds a fault to a drawn scenario, and runs it both ways. */
  public static ReuseError of(DrawnScenario drawn, ScenarioRunner runner) {
    drawn.strike(runner.run(drawn.read()).result().timeUs());
    return between(runner.run(drawn.read()), runner.run(drawn.read("engine.shortcuts=off")));
  }

  public static ReuseError between(FinishedRun reused, FinishedRun whole) {
    Topology topology = whole.plan().topology();
    Result quick = reused.result();
    Result full = whole.result();
    return new ReuseError(
        quick,
        full,
        quick.timeUs() / full.timeUs() - 1,
        largestError(
            reused, whole, row -> List.of(topology.kind(row.device()), topology.kind(row.peer()))),
        largestError(reused, whole, row -> List.of(row.device(), row.port())));
  }

  /**
   * Prints the errors for the seeds from the first argument up to the second, on the numbers of
   * GPUs that follow.
   */
  public static void main(String[] arguments) {
    List<Integer> numbers = Stream.of(arguments).map(Integer::valueOf).toList();
    ScenarioRunner runner = new ScenarioRunner(Member.found(Membership.LOCAL, new WorkCounters()));
    DoubleSummaryStatistics errors = new DoubleSummaryStatistics();
    for (int seed = numbers.get(0); seed <= numbers.get(1); seed++) {
      DrawnScenario drawn = DrawnScenario.of(seed, numbers.subList(2, numbers.size()));
      ReuseError error = of(drawn, runner);
      errors.accept(Math.abs(error.timeError));
      System.out.printf(
          Locale.ROOT,
          "%d: %s, %s; time %+.2f%%, tiers %.2f%%, ports %.2f%%; %,d of %,d chunk-hops%n  %s%n",
          seed,
          error.reused.status(),
          error.whole.status(),
          100 * error.timeError,
          100 * error.tierError,
          100 * error.portError,
          error.reused.engine().chunkHops(),
          error.whole.engine().chunkHops(),
          drawn.toString().replace('\n', ' '));
    }
    System.out.printf(
        Locale.ROOT,
        "Time: mean error %.2f%%, largest %.2f%%%n",
        100 * errors.getAverage(),
        100 * errors.getMax());
    Runtime.getRuntime().halt(0);
  }

  private static double largestError(
      FinishedRun reused, FinishedRun whole, Function<PortRow, List<?>> key) {
    Map<List<?>, Long> quick =
        reused
            .ports()
            .collect(Collectors.groupingBy(key, Collectors.summingLong(PortRow::wireBytes)));
    Map<List<?>, Long> full =
        whole
            .ports()
            .collect(Collectors.groupingBy(key, Collectors.summingLong(PortRow::wireBytes)));
    double least = NOTABLE_PORT * full.values().stream().mapToLong(Long::longValue).max().orElse(0);
    return Sets.union(quick.keySet(), full.keySet()).stream()
        .mapToDouble(
            each ->
                Math.abs(quick.getOrDefault(each, 0L) - full.getOrDefault(each, 0L))
                    / Math.max(least, full.getOrDefault(each, 0L)))
        .max()
        .orElse(0);
  }
}
