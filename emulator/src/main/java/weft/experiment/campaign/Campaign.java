package weft.experiment.campaign;

import com.google.common.primitives.Doubles;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.math3.distribution.TDistribution;
import org.apache.commons.math3.stat.descriptive.SummaryStatistics;
import weft.analysis.result.Result;
import weft.experiment.run.ScenarioPool;
import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.CampaignSpec;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.WorkloadSpec;
import weft.workload.core.WorkloadBlock;

/**
 * One job through its campaign: once for each seed, or once through the faults that its scenario
 * lists.
 */
public final class Campaign {
  private static final double CONFIDENCE = 0.95;

  /**
   * The search for the best interval first doubles it, and then takes this many steps for each
   * doubling.
   */
  private static final int FINE_STEPS = 8;

  private final CampaignSpec spec;
  private final int gpusPerNode;
  private final StepSpeeds speeds;
  private final double checkpointS;
  private final TimeBudget.Saving saving;

  /** Between the checkpoints that the workload itself asks for. */
  private final Optional<Double> ownIntervalS;

  private final List<FailureHistory> histories;

  private Campaign(Scenario scenario, CampaignSpec spec, StepSpeeds speeds) {
    Optional<WorkloadSpec.DataParallelism> job = scenario.workload().dataParallelism();
    ownIntervalS =
        job.flatMap(WorkloadSpec.DataParallelism::checkpointEverySteps)
            .map(steps -> steps * StepSpeeds.stepS(speeds.healthy()));

    this.spec = spec;
    gpusPerNode = scenario.cluster().topology().gpusPerNode();
    this.speeds = speeds;
    checkpointS =
        spec.checkpointS()
            .orElseGet(
                () ->
                    ownIntervalS.isPresent()
                        ? speeds.checkpointS() + job.orElseThrow().backgroundSaveS()
                        : job.orElseThrow().checkpointBytes()
                            / (spec.storageSpeed().gigabytesPerSecond() * 1e9));
    double stallS =
        Math.min(
            checkpointS,
            spec.stallS()
                .orElse(
                    Math.max(
                        0,
                        checkpointS
                            - job.map(WorkloadSpec.DataParallelism::backgroundSaveS).orElse(0.0))));
    saving = new TimeBudget.Saving(stallS, checkpointS - stallS);
    boolean varies =
        spec.log()
            .map(log -> log.namedGpus().isEmpty())
            .orElse(Failures.listedIn(scenario).isEmpty());
    SplittableRandom seeds = new SplittableRandom(scenario.seed());
    histories =
        Stream.generate(
                () ->
                    new FailureHistory(
                        scenario, spec, checkpointS, new Failures(scenario, spec, seeds.split())))
            .limit(varies ? spec.seeds() : 1)
            .toList();
    speeds.emulate(
        histories.stream()
            .flatMap(history -> history.periods().stream())
            .flatMap(period -> period.working().stream())
            .distinct()
            .toList());
  }

  /** Refuses a scenario that is no campaign. */
  public static CampaignSpec specOf(Scenario scenario) {
    String place = scenario.source().name();
    if (!Failures.listedIn(scenario).stream().allMatch(fault -> fault.type().killsGpus())) {
      throw new BadInputException(
          place,
          "of the faults that a scenario lists, a campaign replays only node-down and gpu-down;"
              + " remove the others, or give each settled = on");
    }
    if (scenario.workload().dataParallelism().isEmpty() && !runsToItsEnd(scenario)) {
      throw new BadInputException(
          place,
          "a campaign repeats its workload, which has to end; remove engine.stop-at and repeat ="
              + " forever");
    }
    CampaignSpec spec =
        scenario
            .campaign()
            .orElseThrow(
                () ->
                    new BadInputException(
                        place,
                        "campaign.duration is missing; add \"campaign { duration = 30d }\""));
    if (spec.log().isPresent() && !Failures.listedIn(scenario).isEmpty()) {
      throw new BadInputException(
          place,
          "a campaign replays either campaign.failures or the listed faults; remove one, or give"
              + " each fault settled = on");
    }
    if (scenario.workload().dataParallelism().isEmpty()) {
      if (spec.checkpointS().isEmpty()) {
        throw new BadInputException(
            place,
            "campaign.checkpoint-time: only a training workload has a model to size it by; give a"
                + " time");
      }
      if (spec.restarts().policy().shrinks()) {
        throw new BadInputException(
            place,
            "in a campaign only a training workload can shrink; use the policy spare or restart");
      }
    }
    return spec;
  }

  /** What a campaign emulates first: a step of the job, with none of the faults that come later. */
  public static Scenario healthyStepOf(Scenario scenario) {
    Scenario healthy =
        Failures.listedIn(scenario).isEmpty()
            ? scenario
            : ScenarioEdits.without(
                scenario,
                IntStream.range(0, scenario.faults().size())
                    .filter(at -> scenario.faults().get(at).atPs() >= 0)
                    .boxed()
                    .toList());
    return scenario
        .workload()
        .dataParallelism()
        .filter(job -> job.checkpointEverySteps().isPresent() || !runsToItsEnd(scenario))
        .map(job -> job.oneStep(healthy, false))
        .orElse(healthy);
  }

  /** There is no report if the healthy job fails. */
  public static CampaignResult run(Scenario scenario, ScenarioPool pool, DoubleSupplier wallS) {
    return run(scenario, pool.result(healthyStepOf(scenario)), pool, wallS);
  }

  /** The same, given the result of its healthy step. */
  public static CampaignResult run(
      Scenario scenario, Result whole, ScenarioPool pool, DoubleSupplier wallS) {
    CampaignSpec spec = specOf(scenario);
    StepSpeeds speeds = new StepSpeeds(healthyStepOf(scenario), whole, spec, pool);
    CampaignResult.Report report =
        whole.status().equals(Result.COMPLETED)
            ? new Campaign(scenario, spec, speeds).report()
            : null;
    return new CampaignResult(
        Result.FORMAT,
        whole.status(),
        whole.reason(),
        whole.gpus(),
        report == null ? whole.timeUs() : spec.durationS() * 1e6,
        whole.digest(),
        scenario.workload().dataParallelism().isPresent() ? whole.workload() : new WorkloadBlock(),
        report,
        new Result.Engine(
            speeds.emulated().stream().mapToLong(result -> result.engine().chunkHops()).sum(),
            wallS.getAsDouble(),
            Math.max(pool.jvms(), whole.engine().jvms()),
            whole.engine().threads(),
            whole.engine().actors(),
            whole.engine().rounds(),
            whole.engine().busiestHops(),
            whole.engine().exchangedBytes(),
            whole.engine().excerpts(),
            null,
            whole.engine().probes(),
            null,
            speeds.emulated().stream()
                .map(result -> result.engine().auditError())
                .filter(Objects::nonNull)
                .max(Double::compare)
                .orElse(null)));
  }

  private static boolean runsToItsEnd(Scenario scenario) {
    return scenario.engine().stopAt().isEmpty() && scenario.workload().ends();
  }

  private CampaignResult.Report report() {
    double bestS = bestIntervalS();
    // A checkpoint cannot begin before the last one is written.
    double intervalS =
        Math.max(saving.backgroundS(), spec.intervalS().or(() -> ownIntervalS).orElse(bestS));
    List<TimeBudget> budgets = budgets(intervalS);
    SummaryStatistics goodput = new SummaryStatistics();
    budgets.forEach(
        budget -> goodput.addValue(budget.spentS(TimeBudget.Use.USEFUL) / spec.durationS()));
    double margin =
        histories.size() == 1
            ? 0
            : new TDistribution(spec.seeds() - 1.0)
                    .inverseCumulativeProbability((1 + CONFIDENCE) / 2)
                * goodput.getStandardDeviation()
                / Math.sqrt(spec.seeds());
    Map<String, Double> lostS = new LinkedHashMap<>();
    EnumSet.complementOf(EnumSet.of(TimeBudget.Use.USEFUL))
        .forEach(
            use ->
                lostS.put(
                    Words.of(use).replace('-', '_'), mean(budgets, budget -> budget.spentS(use))));
    Map<String, Double> byComponent = new LinkedHashMap<>();
    double stoppingPerS =
        spec.failureRates().stream()
            .filter(failure -> failure.component().damage() != CampaignSpec.Damage.SLOW_GPU)
            .mapToDouble(CampaignSpec.FailureRate::perS)
            .sum();
    Stream.of(CampaignSpec.Component.values())
        .filter(component -> component.damage() != CampaignSpec.Damage.SLOW_GPU)
        .forEach(
            component ->
                byComponent.put(
                    Words.of(component).replace('-', '_'),
                    mean(histories, history -> history.interruptions(component))));
    return new CampaignResult.Report(
        byComponent.values().stream().mapToDouble(Double::doubleValue).sum(),
        goodput.getMean(),
        List.of(Math.max(0, goodput.getMean() - margin), Math.min(1, goodput.getMean() + margin)),
        histories.size(),
        spec.durationS(),
        Words.of(spec.restarts().policy()),
        spec.restarts().spareGpus(),
        spec.restarts().spareGpus() / gpusPerNode,
        checkpointS,
        saving.backgroundS() > 0 ? saving.stallS() : null,
        spec.log().map(log -> log.outages().size()).orElse(null),
        intervalS,
        bestS,
        usefulS(bestS) / spec.durationS(),
        stoppingPerS > 0 && histories.size() > 1
            ? Math.sqrt(2 * saving.stallS() / stoppingPerS)
            : null,
        goodput.getMean() * spec.durationS() / StepSpeeds.stepS(speeds.healthy()),
        lostS,
        byComponent,
        speeds.states());
  }

  /** From one step to the whole campaign. Every interval meets the same failures. */
  private double bestIntervalS() {
    double leastS =
        Math.min(
            spec.durationS(),
            Doubles.max(1, saving.backgroundS(), StepSpeeds.stepS(speeds.healthy())));
    double roughS = best(DoubleStream.iterate(spec.durationS(), s -> s >= leastS, s -> s / 2));
    return best(
        IntStream.rangeClosed(-FINE_STEPS, FINE_STEPS)
            .mapToDouble(step -> roughS * Math.pow(2, (double) -step / FINE_STEPS))
            .filter(s -> s >= leastS && s <= spec.durationS()));
  }

  private double best(DoubleStream intervalsS) {
    return intervalsS
        .mapToObj(s -> Map.entry(s, usefulS(s)))
        .max(Map.Entry.comparingByValue())
        .orElseThrow()
        .getKey();
  }

  private double usefulS(double intervalS) {
    return mean(budgets(intervalS), budget -> budget.spentS(TimeBudget.Use.USEFUL));
  }

  private List<TimeBudget> budgets(double intervalS) {
    return histories.stream()
        .map(history -> new TimeBudget(history, speeds, intervalS, saving))
        .toList();
  }

  private static <T> double mean(List<T> each, ToDoubleFunction<T> figure) {
    return each.stream().mapToDouble(figure).average().orElseThrow();
  }
}
