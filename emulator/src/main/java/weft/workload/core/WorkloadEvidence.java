package weft.workload.core;

import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import weft.traffic.Flow;

/**
 * What only a workload can tell the diagnosis. The defaults suit one that knows nothing special.
 */
public interface WorkloadEvidence {
  /** The name of the wait for checkpoints. */
  String CHECKPOINT = "checkpoint";

  /** How a workload's compute and its traffic share the time. */
  enum ComputeOverlap {
    /** They take turns, so their times add up. */
    NEVER,
    /** Traffic is meant to run beside compute, and what does not is lost time. */
    INTENDED,
    UNKNOWN
  }

  /** When the flow or job that ended last was started. */
  default long lastStartPs() {
    return 0;
  }

  /** The flow that ended last, between its GPUs, if the run waited for nothing else. */
  default Optional<Flow> lastFlow() {
    return Optional.empty();
  }

  default ComputeOverlap computeOverlap() {
    return ComputeOverlap.UNKNOWN;
  }

  /** How many ranks compute, if some stay idle. */
  default OptionalInt computingRanks() {
    return OptionalInt.empty();
  }

  /** The time that the software needs for its bytes, on links of any speed. */
  default double kernelPs() {
    return 0;
  }

  /** Whether data streams through NVLink and the fabric at once, and not in turn. */
  default boolean streams() {
    return false;
  }

  /** The share of the time that the software keeps a NIC sending. */
  default double nicDuty() {
    return 1;
  }

  /** How long a rank waited on average, by what it waited for. */
  default Map<String, Double> waitsPs() {
    return Map.of();
  }
}
