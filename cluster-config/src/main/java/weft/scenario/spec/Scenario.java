package weft.scenario.spec;

import java.util.List;
import java.util.Optional;
import weft.fault.Fault;

/**
 * Everything that fixes a run's result.
 *
 * @param phases the parts of the job; most have one
 * @param source the same scenario as text, which reads back to an equal run
 * @param warnings what the user should know about how the input was read
 */
public record Scenario(
    long seed,
    ClusterSpec cluster,
    NetworkSpec network,
    List<JobPhase> phases,
    List<Fault> faults,
    RecoverySpec recovery,
    EngineSpec engine,
    Optional<CampaignSpec> campaign,
    ScenarioSource source,
    List<String> warnings) {
  /** The workload of the first phase. */
  public WorkloadSpec workload() {
    return phases.get(0).workload();
  }

  /** The GPUs that the job starts on: all but the spares. */
  public int ranks() {
    return cluster.topology().gpus() - recovery.spares();
  }
}
