package weft.analysis.run;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.analysis.diagnosis.Diagnosis;
import weft.analysis.diagnosis.FaultTrials;
import weft.analysis.result.Result;
import weft.analysis.result.TimeRanges;
import weft.engine.plan.RunPlan;
import weft.input.BadInputException;
import weft.scenario.keys.RunKeys;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.units.Time;

/** The further runs that complete a result. None is made twice, and none is paced. */
public final class ReferenceRuns {
  private final FinishedRun run;
  private final Scenario scenario;
  private final FurtherRuns runs;
  private final Map<String, FinishedRun.Analysis> made = new HashMap<>();

  public ReferenceRuns(FinishedRun run, FurtherRuns runs) {
    this.run = run;
    this.runs = runs;
    scenario = run.plan().scenario();
  }

  /**
   * The further runs that a scenario's faults will most likely need, as far as that is known before
   * it has run.
   */
  public static List<Scenario> foreseen(RunPlan plan) {
    Scenario scenario = plan.scenario();
    List<Integer> struck =
        IntStream.range(0, scenario.faults().size())
            .filter(at -> scenario.faults().get(at).atPs() <= plan.stopAtPs())
            .boxed()
            .toList();
    int budget = scenario.engine().faultRuns().orElse(FaultBudget.FEWEST_RUNS);
    if (struck.isEmpty()
        || plan.replays()
        || budget == 0
        || !(scenario.workload().ends() || scenario.engine().stopAt().isPresent())) {
      return List.of();
    }
    Stream<Scenario> singles =
        struck.stream()
            .filter(fault -> struck.size() > 1 && struck.size() < budget)
            .map(fault -> ScenarioEdits.without(scenario, List.of(fault)));
    return Stream.concat(Stream.of(healthy(scenario)), singles)
        .map(ReferenceRuns::unpaced)
        .toList();
  }

  /**
   * The result with the costs of its faults, the ranges of its times, and what its workload asks
   * for.
   */
  public Result complete() {
    return complete(true);
  }

  /** The same, without running each of several jobs alone. */
  public Result withoutJobsAlone() {
    return complete(false);
  }

  /** A result, set against the run without the faults that the scenario lists. */
  public Result withBaseline(Result result) {
    return unlessCancelled(
        result, () -> result.against(resultOf(ScenarioEdits.withoutFaults(scenario))));
  }

  /** A result, with what each piece of its advice really gains. */
  public Result withAdviceTried(Result result) {
    List<Scenario> valid = new ArrayList<>();
    for (List<String> settings : result.advisedSettings()) {
      try {
        valid.add(ScenarioReader.read(scenario.source(), settings));
      } catch (BadInputException e) {
        // Its trial will say why it was refused.
      }
    }
    expect(valid);
    return unlessCancelled(
        result,
        () ->
            result.withTrials(
                settings -> resultOf(ScenarioReader.read(scenario.source(), settings))));
  }

  private Result complete(boolean jobsAlone) {
    FinishedRun.Analysis own = run.analyse();
    if (run.plan().replays()) {
      return own.result();
    }
    Result measured = unlessCancelled(own.result(), () -> withFaultsMeasured(own));
    List<Scenario> ofWorkload =
        jobsAlone || measured.jobSummaries().isEmpty()
            ? measured.workloadRuns(scenario)
            : List.of();
    Result ranged =
        unlessCancelled(
            measured,
            () ->
                TimeRanges.add(
                    measured,
                    scenario,
                    some -> {
                      // The ranges may need a second batch, so their runs go first.
                      expect(Stream.concat(some.stream(), ofWorkload.stream()).toList());
                      return resultsOf(some);
                    }));
    return ofWorkload.isEmpty()
        ? ranged
        : unlessCancelled(ranged, () -> ranged.withWorkloadRuns(resultsOf(ofWorkload)));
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
            each ->
                analysesOf(
                        each.stream()
                            .map(
                                faults ->
                                    faults.equals(struck)
                                        ? healthy(bounded)
                                        : ScenarioEdits.without(bounded, faults))
                            .toList())
                    .stream()
                    .map(FinishedRun.Analysis::jobs)
                    .toList());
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
    return resultsOf(List.of(other)).get(0);
  }

  private List<Result> resultsOf(List<Scenario> others) {
    return analysesOf(others).stream().map(FinishedRun.Analysis::result).toList();
  }

  private List<FinishedRun.Analysis> analysesOf(List<Scenario> others) {
    expect(others);
    return others.stream()
        .map(
            other ->
                made.computeIfAbsent(
                    other.source().text(), text -> runs.analysisOf(unpaced(other))))
        .toList();
  }

  private void expect(List<Scenario> others) {
    runs.expect(others.stream().map(ReferenceRuns::unpaced).toList());
  }

  private static Scenario unpaced(Scenario other) {
    return other.engine().pace() == 0
        ? other
        : ScenarioEdits.replace(other, List.of(RunKeys.PACE), Map.of());
  }

  private static Result unlessCancelled(Result soFar, Supplier<Result> next) {
    try {
      return next.get();
    } catch (CancellationException e) {
      return soFar;
    }
  }
}
