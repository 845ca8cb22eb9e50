package weft.engine.reuse.booking;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.engine.reuse.timing.Recorder;
import weft.workload.core.ScriptedJob;

/**
 * The scripts of a run's jobs, with all that has been timed for them. They outlast a change of the
 * faults.
 */
public final class ScriptLibrary {
  private final RunPlan plan;
  private final Recorder recorder;
  private final Map<List<Object>, RoundScripts> known = new HashMap<>();

  public ScriptLibrary(RunPlan plan, Recorder recorder) {
    this.plan = plan;
    this.recorder = recorder;
  }

  RoundScripts of(ScriptedJob job, Attempt attempt, boolean saves) {
    List<Integer> gpus = job.ranks().stream().map(attempt.gpus()::get).toList();
    boolean relocated = attempt.progress().relocated();
    return known.computeIfAbsent(
        List.of(gpus, relocated, saves),
        key -> new RoundScripts(job.scripted(), saves, gpus, relocated, plan, recorder));
  }
}
