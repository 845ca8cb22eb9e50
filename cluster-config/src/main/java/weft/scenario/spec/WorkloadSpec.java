package weft.scenario.spec;

import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import weft.trace.Trace;
import weft.traffic.Operation;
import weft.traffic.Traffic;
import weft.units.Bytes;
import weft.units.Time;
import weft.workload.training.Training;

/** What the GPUs do. */
public sealed interface WorkloadSpec {
  /**
   * One collective over all GPUs. An empty algorithm or channel count is chosen for the run.
   *
   * @param size the largest buffer on one rank, as nccl-tests counts it
   * @param extension the name of the algorithm, if it is one of the {@link Extensions}
   * @param repeat empty for forever
   * @param compute what each GPU computes before each repetition, at its full speed
   * @param nccl empty on a machine whose software takes no time
   * @param place where the algorithm was asked for, should it not suit the operation
   */
  record Collective(
      Operation op,
      Bytes size,
      Optional<AlgorithmName> algorithm,
      Optional<String> extension,
      Optional<Integer> channels,
      Optional<Long> repeat,
      Time compute,
      Optional<NcclSpec> nccl,
      Optional<Aggregation> aggregation,
      Sparsity sparsity,
      String place)
      implements WorkloadSpec {
    /**
     * The same with rings allowed, for a restart on GPUs that the allowed algorithms may not suit.
     */
    public Collective withAnyRing() {
      return new Collective(
          op,
          size,
          algorithm,
          extension,
          channels,
          repeat,
          compute,
          nccl.map(NcclSpec::withRing),
          aggregation,
          sparsity,
          place);
    }

    /** Another collective on the same machine. Its algorithm is chosen for it. */
    public Collective followedBy(Operation nextOp, Bytes nextSize, long count) {
      return new Collective(
          nextOp,
          nextSize,
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.of(count),
          compute,
          nccl.map(NcclSpec::withRing),
          aggregation,
          Sparsity.DENSE,
          place);
    }
  }

  /**
   * What a fabric switch has for summing.
   *
   * @param slots how many sums can be under way at once
   * @param packetBytes the payload of a packet that it can sum
   */
  record Aggregation(int slots, Bytes slotSize, int packetBytes, Time latency) {}

  /**
   * How much of a buffer is zero.
   *
   * @param density the share of a rank's blocks that are not
   * @param overlap the share of those that all ranks have in common; the rest fall at random
   */
  record Sparsity(double density, double overlap) {
    public static final Sparsity DENSE = new Sparsity(1, 0);

    /** The density of the sum over so many ranks. */
    public double ofSum(int ranks) {
      double common = density * overlap;
      return common >= 1 ? 1 : 1 - (1 - common) * Math.pow((1 - density) / (1 - common), ranks);
    }
  }

  /**
   * A trace from another tool, or the one that a training job makes.
   *
   * @param template what its collectives have in common
   */
  record Recorded(String label, Trace trace, Collective template, Optional<Training> training)
      implements WorkloadSpec {}

  /**
   * Point-to-point flows.
   *
   * @param label the pattern's or the file's name
   * @param among the flows, for a number of ranks
   */
  record Flows(String label, IntFunction<Traffic> among) implements WorkloadSpec {}

  /** Several jobs on one fabric, or {@code only} one of them while the others' GPUs stay idle. */
  record Jobs(List<Tenant> tenants, Optional<String> only) implements WorkloadSpec {}

  /** One of several jobs, with the GPU of each of its ranks. */
  record Tenant(String name, Time start, List<Integer> gpus, WorkloadSpec workload) {}
}
