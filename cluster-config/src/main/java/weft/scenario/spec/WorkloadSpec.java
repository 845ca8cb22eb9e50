package weft.scenario.spec;

import java.util.Optional;
import weft.traffic.Operation;
import weft.units.Bytes;

/** A workload as a scenario describes it. Each kind answers these questions for itself. */
public interface WorkloadSpec {
  /**
   * One collective operation, run again and again.
   *
   * @param repeat how often; empty for forever
   */
  record RepeatedOperation(Operation op, Bytes size, Optional<Long> repeat) {}

  /** A model that runs as several data-parallel replicas, and can go on with fewer. */
  interface DataParallelism {
    int replicas();

    /** The number of replicas is always a multiple of this. */
    int fewestReplicas();

    int ranksPerReplica();

    double checkpointBytes();

    /** The scenario with fewer replicas, each with the batch that it had. */
    Scenario withReplicas(Scenario scenario, int replicas);
  }

  /** The workload in a line; empty if only the result can describe it. */
  default Optional<String> describe(int ranks) {
    return Optional.empty();
  }

  /** False if it repeats until the run is stopped. */
  default boolean ends() {
    return true;
  }

  /** The fewest ranks that a shrunk job can go on with. */
  default int fewestRanks() {
    return 1;
  }

  /**
   * Present if the workload is nothing but one operation, whose mean time is then worth showing.
   */
  default Optional<RepeatedOperation> repeatedOperation() {
    return Optional.empty();
  }

  default Optional<DataParallelism> dataParallelism() {
    return Optional.empty();
  }
}
