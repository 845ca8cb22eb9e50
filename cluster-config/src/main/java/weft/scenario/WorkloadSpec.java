package weft.scenario;

import java.util.Optional;
import java.util.function.IntFunction;
import weft.traffic.Traffic;
import weft.units.Bytes;

/** What the GPUs do. */
public sealed interface WorkloadSpec {
  /**
   * One collective over all GPUs. An empty algorithm or channel count is chosen for the run.
   *
   * @param size the largest buffer on one rank, as nccl-tests counts it
   * @param repeat empty for forever
   * @param place where the algorithm was asked for, should it not suit the operation
   */
  record Collective(
      Operation op,
      Bytes size,
      Optional<AlgorithmName> algorithm,
      Optional<Integer> channels,
      Optional<Long> repeat,
      String place)
      implements WorkloadSpec {}

  /**
   * Point-to-point flows.
   *
   * @param label the pattern's or the file's name
   * @param among the flows, for a number of ranks
   */
  record Flows(String label, IntFunction<Traffic> among) implements WorkloadSpec {}
}
