package weft.experiment.run;

import java.time.Duration;
import java.util.Optional;
import weft.analysis.run.FinishedRun;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.runtime.control.Member;
import weft.runtime.control.RunOutcome;
import weft.runtime.control.RunRequest;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.spec.Scenario;

/** Runs scenarios to their end on a member's cluster, with nobody watching. */
public record ScenarioRunner(Member member) {
  /** Runs a scenario on all cores of this JVM, or refuses it if it would not fit in the heap. */
  public FinishedRun run(Scenario scenario) {
    RunPlan plan = RunPlan.of(scenario);
    Forecast.of(plan)
        .requireFit(scenario.source().name(), 1, Runtime.getRuntime().maxMemory(), Long.MAX_VALUE);
    return run(plan, Runtime.getRuntime().availableProcessors());
  }

  /** Runs a plan in this JVM, on at most {@code threads} threads. */
  public FinishedRun run(RunPlan plan, int threads) {
    return run(
        plan, up -> Optional.of(ShardPlacement.fitting(up, threads, plan.topology().devices())));
  }

  /** Runs a plan on the members that the chooser picks. */
  public FinishedRun run(RunPlan plan, ShardPlacement.Chooser chooser) {
    long startedNanos = System.nanoTime();
    RunOutcome outcome =
        member
            .run(new RunRequest(plan, chooser, false, new RunRequest.Listener() {}))
            .outcome()
            .join();
    return new FinishedRun(plan, outcome, Duration.ofNanos(System.nanoTime() - startedNanos));
  }
}
