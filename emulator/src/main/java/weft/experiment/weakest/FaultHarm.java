package weft.experiment.weakest;

import com.google.common.collect.Streams;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.JobScore;
import weft.analysis.result.Result;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.experiment.run.ScenarioPool;
import weft.experiment.run.ScenarioTask;
import weft.input.BadInputException;
import weft.scenario.spec.Scenario;
import weft.workload.core.WorkloadReport;

/**
 * What some faults do to a run.
 *
 * @param status its own, or what its serving job falls short by
 * @param slowdowns of each job that completed, by its name
 */
record FaultHarm(String status, Map<String, Double> slowdowns) {
  /** Runs a scenario as it is, which has to complete. */
  static ScenarioTask.Output runHealthy(Scenario scenario, ScenarioPool pool) {
    if (Double.isInfinite(Forecast.of(RunPlan.of(scenario)).payloadBytes())
        || scenario.engine().stopAt().isPresent()) {
      throw new BadInputException(
          scenario.source().name(),
          "a slowdown needs a workload that ends by itself; give workload.repeat or workload.steps"
              + " a count, and leave engine.stop-at out");
    }
    ScenarioTask.Output output =
        ScenarioPool.await(
            pool.start(List.of(new ScenarioTask(ScenarioTask.Kind.PORTS, scenario.source())))
                .get(0));
    if (!output.result().status().equals(Result.COMPLETED)) {
      throw new BadInputException(
          scenario.source().name(),
          "it ends as "
              + output.result().status()
              + " without any further failure; mend that first");
    }
    return output;
  }

  static FaultHarm of(Result result, Result healthy) {
    String status =
        shortcomingOf(result)
            .filter(
                own ->
                    result.status().equals(Result.COMPLETED)
                        && !shortcomingOf(healthy).equals(Optional.of(own)))
            .map(WorkloadReport.Shortcoming::status)
            .orElse(result.status());
    Map<String, Double> slowdowns = new LinkedHashMap<>();
    List<JobScore> before = JobScore.of(healthy);
    Streams.forEachPair(
        JobScore.of(result).stream(),
        before.stream(),
        (job, was) ->
            job.timeUs()
                .filter(us -> was.timeUs().isPresent())
                .ifPresent(
                    us ->
                        slowdowns.put(job.name(), WorkloadReport.rounded(job.slowdownFrom(was)))));
    // A replay goes on when one of its jobs fails.
    boolean lostAJob =
        status.equals(Result.COMPLETED)
            && slowdowns.size() < before.stream().filter(job -> job.timeUs().isPresent()).count();
    return new FaultHarm(lostAJob ? Result.FAILED : status, slowdowns);
  }

  /** That of the job which is hit worst; null unless all complete. */
  @Nullable Double slowdown() {
    return status.equals(Result.COMPLETED)
        ? slowdowns.values().stream().max(Double::compare).orElse(1.0)
        : null;
  }

  private static Optional<WorkloadReport.Shortcoming> shortcomingOf(Result result) {
    return result.workload().report().flatMap(report -> report.shortcoming(Long.MAX_VALUE));
  }
}
