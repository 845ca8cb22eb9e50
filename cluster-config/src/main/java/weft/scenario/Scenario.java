package weft.scenario;

import java.util.List;
import weft.fault.Fault;

/**
 * Everything that fixes a run's result.
 *
 * @param source the same scenario as text, which reads back to an equal run
 * @param warnings what the user should know about how the input was read
 */
public record Scenario(
    long seed,
    ClusterSpec cluster,
    NetworkSpec network,
    WorkloadSpec workload,
    List<Fault> faults,
    RecoverySpec recovery,
    EngineSpec engine,
    ScenarioSource source,
    List<String> warnings) {
  /** The GPUs that the job starts on: all but the spares. */
  public int ranks() {
    return cluster.topology().gpus() - recovery.spares();
  }

  /** The same scenario with an empty list of faults. */
  public Scenario withoutFaults() {
    return ScenarioReader.read(source, List.of("faults=[]"));
  }
}
