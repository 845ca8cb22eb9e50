package weft.experiment.sweep;

import java.lang.ref.SoftReference;
import java.util.List;
import java.util.Optional;
import weft.engine.plan.RunPlan;
import weft.experiment.campaign.Campaign;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;

/**
 * One run of a sweep, between its check and its turn. The plan that the check made is kept for the
 * run, unless the heap needs the room: thousands of planned traces would not fit.
 */
public final class PlannedRun {
  private final ScenarioSource source;
  private final boolean isCampaign;
  private final SoftReference<RunPlan> plan;

  /** Plans a scenario, or the healthy step of its campaign. */
  public PlannedRun(Scenario scenario) {
    source = scenario.source();
    isCampaign = scenario.campaign().isPresent();
    plan = new SoftReference<>(planOf(scenario));
  }

  public boolean isCampaign() {
    return isCampaign;
  }

  public Scenario scenario() {
    return ScenarioReader.read(source, List.of());
  }

  private static RunPlan planOf(Scenario scenario) {
    scenario.campaign().ifPresent(unused -> Campaign.specOf(scenario));
    return RunPlan.of(
        scenario.campaign().isPresent() ? Campaign.healthyStepOf(scenario) : scenario);
  }

  public ScenarioSource source() {
    return source;
  }

  public RunPlan plan() {
    return Optional.ofNullable(plan.get()).orElseGet(() -> planOf(scenario()));
  }
}
