package weft.workload.core;

import java.util.List;
import java.util.Optional;
import weft.scenario.spec.Scenario;
import weft.topology.Slice;
import weft.topology.Topology;

/**
 * Where and when a workload is to run.
 *
 * @param slice the shape that it runs on, in a pod with optical switches
 * @param width the ranks in each node
 * @param earlier the attempts at it that have stalled
 * @param relocated whether ranks may be on any GPUs, and not only on whole nodes in order
 * @param startPs when it starts, as one of several jobs
 */
public record WorkloadRequest(
    Scenario scenario,
    Optional<Slice> slice,
    int ranks,
    int width,
    List<EndedAttempt> earlier,
    boolean relocated,
    long startPs) {
  public Topology topology() {
    return scenario.cluster().topology();
  }

  /** The rounds that the earlier attempts finished. */
  public long roundsBefore() {
    return earlier.stream().mapToLong(EndedAttempt::rounds).sum();
  }

  /** The GPU that a rank would have if the job had the cluster's first nodes. */
  public int plannedGpuOf(int rank) {
    return rank / width * topology().gpusPerNode() + rank % width;
  }
}
