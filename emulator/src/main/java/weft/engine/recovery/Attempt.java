package weft.engine.recovery;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import weft.fault.Fault;
import weft.program.ProgramSource;
import weft.program.RankProgram;
import weft.topology.Slice;
import weft.workload.core.RelocatedProgram;
import weft.workload.core.Workload;

/**
 * One start of the job: the first, a restart after a stall, or the start of its next phase.
 *
 * @param gpus the GPU of each rank
 * @param members the same GPUs, as a set
 * @param slice on a pod with optical switches
 * @param rewiring what the optical switches do before it starts
 */
public record Attempt(
    int number,
    long startPs,
    List<Integer> gpus,
    BitSet members,
    Progress progress,
    Workload workload,
    Optional<Slice> slice,
    Optional<Rewiring> rewiring) {

  /**
   * How far the job has come.
   *
   * @param beganPs when the phase was first started
   * @param finishedBefore the repetitions of the phase that earlier attempts finished
   * @param relocated true if some rank is no longer on the GPU of its own number
   */
  public record Progress(int phase, long beganPs, long finishedBefore, boolean relocated) {}

  /**
   * A change of circuits.
   *
   * @param settledPs when the mirrors have moved
   * @param readyPs when the links are up
   */
  public record Rewiring(long atPs, long settledPs, long readyPs, int circuits, String change) {}

  /** Whether a fault strikes one of its GPUs. */
  public boolean isHitBy(Fault fault) {
    return fault.target().gpus().stream().anyMatch(members::get);
  }

  /**
   * Puts programs on the GPUs of their ranks. Switches that reduce take their programs from {@code
   * served}.
   */
  public ProgramSource programs(int clusterGpus, Workload served, IntFunction<RankProgram> ofRank) {
    int[] rankOf = new int[clusterGpus];
    Arrays.fill(rankOf, -1);
    IntStream.range(0, gpus.size()).forEach(rank -> rankOf[gpus.get(rank)] = rank);
    boolean inPlace = IntStream.range(0, gpus.size()).allMatch(rank -> rankOf[rank] == rank);
    return gpu -> {
      if (gpu >= clusterGpus) {
        return served.programForSwitch(gpu);
      }
      if (rankOf[gpu] < 0) {
        return Optional.empty();
      }
      RankProgram program = ofRank.apply(rankOf[gpu]);
      // Storage servers keep their numbers when ranks move.
      return Optional.of(
          inPlace
              ? program
              : new RelocatedProgram(
                  program,
                  peer -> peer < clusterGpus ? gpus.get(peer) : peer,
                  device -> rankOf[device],
                  0));
    };
  }
}
