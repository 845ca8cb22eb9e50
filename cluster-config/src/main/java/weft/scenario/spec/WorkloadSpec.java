package weft.scenario.spec;

import java.util.List;
import java.util.Optional;
import weft.traffic.Operation;
import weft.units.Bytes;
import weft.units.Time;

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

    /** How long its own checkpoints are written for while it goes on. */
    double backgroundSaveS();

    /** The scenario with fewer replicas, each with the batch that it had. */
    Scenario withReplicas(Scenario scenario, int replicas);

    /** The steps between the job's own checkpoints; empty if it saves none. */
    Optional<Long> checkpointEverySteps();

    /** The scenario with a job of one step, which a checkpoint follows if it {@code saves}. */
    Scenario oneStep(Scenario scenario, boolean saves);
  }

  /** The workload in a line; empty if only the result can describe it. */
  default Optional<String> describe(int ranks) {
    return Optional.empty();
  }

  /** False if it repeats until the run is stopped. */
  default boolean ends() {
    return true;
  }

  /** How many of so many GPUs it would use; 0 if they are too few. */
  default int ranksOn(int gpus) {
    return gpus;
  }

  /** How long it takes to save its work out of turn; empty if a restart begins it anew. */
  default Optional<Time> savingTime() {
    return Optional.empty();
  }

  /**
   * Present if the workload is nothing but one operation, whose mean time is then worth showing.
   */
  default Optional<RepeatedOperation> repeatedOperation() {
    return Optional.empty();
  }

  /** Whether its algorithm keeps a fixed amount in flight, whatever its buffers hold. */
  default boolean hasFixedSlots(Scenario scenario) {
    return false;
  }

  default Optional<DataParallelism> dataParallelism() {
    return Optional.empty();
  }

  /** The GPU of each rank, if the ranks do not start on the first GPUs in order. */
  default Optional<List<Integer>> placement() {
    return Optional.empty();
  }

  /** The sizes of its groups of consecutive ranks that are best kept within a node. */
  default List<Long> groupSizes() {
    return List.of();
  }

  /** Whether it runs on any whole nodes as it does on the first ones. */
  default boolean suitsAnyNodes() {
    return false;
  }

  /** Whether it deals with dead GPUs itself, so that no fault makes it hang. */
  default boolean goesOnThroughFaults() {
    return false;
  }
}
