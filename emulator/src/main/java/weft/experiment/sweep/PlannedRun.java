package weft.experiment.sweep;

import java.lang.ref.SoftReference;
import java.util.List;
import java.util.Optional;
import weft.engine.plan.RunPlan;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ScenarioSource;

/**
 * One run of a sweep, between its check and its turn. The plan that the check made is kept for the
 * run, unless the heap needs the room: thousands of planned traces would not fit.
 */
public final class PlannedRun {
  private final ScenarioSource source;
  private final SoftReference<RunPlan> plan;

  public PlannedRun(RunPlan plan) {
    this.source = plan.scenario().source();
    this.plan = new SoftReference<>(plan);
  }

  public ScenarioSource source() {
    return source;
  }

  public RunPlan plan() {
    return Optional.ofNullable(plan.get())
        .orElseGet(() -> RunPlan.of(ScenarioReader.read(source, List.of())));
  }
}
