package weft.analysis.run;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import weft.analysis.diagnosis.Diagnosis;
import weft.analysis.diagnosis.FaultTrials;
import weft.analysis.result.Result;
import weft.analysis.result.TimeRanges;
import weft.scenario.keys.RunKeys;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.units.Time;

/** The further runs that complete a result. None is made twice, and none is paced. */
public final class ReferenceRuns {
  private final FinishedRun run;
  private final Scenario scenario;
  private final Function<Scenario, FinishedRun> runner;
  private final Map<String, FinishedRun.Analysis> made = new HashMap<>();

  /** If {@code runner} throws a {@link CancellationException}, a result stays as it is by then. */
  public ReferenceRuns(FinishedRun run, Function<Scenario, FinishedRun> runner) {
    this.run = run;
    this.runner = runner;
    scenario = run.plan().scenario();
  }

  /**
   * The result with the costs of its faults, the ranges of its times, and what its workload asks
   * for.
   */
  public Result complete() {
    return withWorkloadRuns(withFaultsAndRanges());
  }

  /** The same, without running each of several jobs alone. */
  public Result withoutJobsAlone() {
    Result result = withFaultsAndRanges();
    return result.jobSummaries().isEmpty() ? withWorkloadRuns(result) : result;
  }

  /** A result, set against the run without the faults that the scenario lists. */
  public Result withBaseline(Result result) {
    return unlessCancelled(
        result, () -> result.against(resultOf(ScenarioEdits.withoutFaults(scenario))));
  }

  /** A result, with what each piece of its advice really gains. */
  public Result withAdviceTried(Result result) {
    return unlessCancelled(
        result,
        () ->
            result.withTrials(
                settings -> resultOf(ScenarioReader.read(scenario.source(), settings))));
  }

  private Result withWorkloadRuns(Result result) {
    return unlessCancelled(result, () -> result.withWorkloadRuns(scenario, this::resultOf));
  }

  private Result withFaultsAndRanges() {
    FinishedRun.Analysis own = run.analyse();
    Result measured = unlessCancelled(own.result(), () -> withFaultsMeasured(own));
    return unlessCancelled(measured, () -> TimeRanges.add(measured, scenario, this::resultOf));
  }

  private Result withFaultsMeasured(FinishedRun.Analysis own) {
    Result result = own.result();
    List<Integer> struck =
        IntStream.range(0, result.faults().size())
            .filter(at -> result.faults().get(at).happenedUs() != null)
            .boxed()
            .toList();
    int runs = struck.isEmpty() ? 0 : new FaultBudget(run.plan(), result, own.jobs()).runs();
    if (runs == 0) {
      return result;
    }
    // A job that only a fault has ended would go on for ever without it.
    Scenario bounded =
        scenario.workload().ends() || result.status().equals(Result.CANCELLED)
            ? scenario
            : ScenarioEdits.stopAt(scenario, Time.ofMicros(result.timeUs()).ps());
    FaultTrials trials =
        new FaultTrials(
            scenario.faults(),
            struck,
            own.jobs(),
            runs,
            faults ->
                analysisOf(
                        faults.equals(struck)
                            ? healthy(bounded)
                            : ScenarioEdits.without(bounded, faults))
                    .jobs());
    return new Diagnosis(scenario, own.jobs(), Optional.of(trials)).enterIn(result);
  }

  /** Files can bring faults too, which no list has. */
  private static Scenario healthy(Scenario faulty) {
    Scenario unlisted = ScenarioEdits.withoutFaults(faulty);
    return unlisted.faults().isEmpty()
        ? unlisted
        : ScenarioEdits.without(
            unlisted, IntStream.range(0, unlisted.faults().size()).boxed().toList());
  }

  private Result resultOf(Scenario other) {
    return analysisOf(other).result();
  }

  private FinishedRun.Analysis analysisOf(Scenario other) {
    return made.computeIfAbsent(
        other.source().text(),
        text ->
            runner
                .apply(
                    other.engine().pace() == 0
                        ? other
                        : ScenarioEdits.replace(other, List.of(RunKeys.PACE), Map.of()))
                .analyse());
  }

  private static Result unlessCancelled(Result soFar, Supplier<Result> next) {
    try {
      return next.get();
    } catch (CancellationException e) {
      return soFar;
    }
  }
}
