package weft.job;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.fault.Fault;
import weft.program.ProgramSource;
import weft.program.RankProgram;
import weft.workload.Journal;
import weft.workload.Workload;

/**
 * One start of the job.
 *
 * @param gpus the GPU of each rank
 * @param members the same GPUs, as a set
 * @param finishedBefore the repetitions that earlier attempts finished
 */
public record Attempt(
    int number,
    long startPs,
    List<Integer> gpus,
    BitSet members,
    long finishedBefore,
    Workload workload) {
  Attempt(int number, long startPs, List<Integer> gpus, long finishedBefore, Workload workload) {
    this(number, startPs, gpus, new BitSet(), finishedBefore, workload);
    gpus.forEach(members::set);
  }

  /** Whether a fault strikes one of its GPUs. */
  public boolean isStruckBy(Fault fault) {
    return fault.target().gpus().stream().anyMatch(members::get);
  }

  /** The programs of this attempt, which write into the journal. */
  public ProgramSource programs(int clusterGpus, Journal journal) {
    int[] rankOf = new int[clusterGpus];
    Arrays.fill(rankOf, -1);
    IntStream.range(0, gpus.size()).forEach(rank -> rankOf[gpus.get(rank)] = rank);
    return gpu -> {
      if (gpu >= clusterGpus) {
        return workload.programForSwitch(gpu);
      }
      if (rankOf[gpu] < 0) {
        return Optional.empty();
      }
      RankProgram program = workload.programFor(rankOf[gpu], journal);
      // In the first attempt a rank is its GPU.
      return Optional.of(number == 0 ? program : new Relocated(program, gpus, rankOf));
    };
  }
}
