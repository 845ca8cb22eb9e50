package weft.engine.recovery;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.fault.CircuitTimeline;
import weft.program.ProgramSource;
import weft.program.RankProgram;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.workload.core.EndedAttempt;
import weft.workload.core.RelocatedProgram;
import weft.workload.core.Workload;
import weft.workload.placement.Placement;
import weft.workload.progress.ProgressLog;

/**
 * One start of the job: the first, a restart after a stall, or the start of its next phase.
 *
 * @param gpus the GPU of each rank
 * @param members the same GPUs, as a set
 * @param slice on a pod with optical switches
 * @param rewiring what the optical switches do before it starts
 * @param turn present if it concerns only one of several jobs
 */
public record Attempt(
    int number,
    long startPs,
    List<Integer> gpus,
    BitSet members,
    Progress progress,
    Workload workload,
    Optional<Slice> slice,
    Optional<CircuitTimeline.Change> rewiring,
    Optional<JobTurn> turn) {

  /** One of several jobs leaves its GPUs, and starts on others unless it is given up. */
  public record JobTurn(String name, List<Integer> stopped, List<Integer> started) {}

  /**
   * How far the job has come.
   *
   * @param beganPs when the phase was first started
   * @param earlier the attempts at the phase that have stalled
   * @param relocated true if the workload has to plan for ranks on any GPUs
   */
  public record Progress(int phase, long beganPs, List<EndedAttempt> earlier, boolean relocated) {}

  /** False if it only gives a job up. */
  public boolean startsRanks() {
    return turn.filter(job -> job.started().isEmpty()).isEmpty();
  }

  /** The programs of the ranks on their GPUs, and of the switches that reduce for them. */
  public ProgramSource programs(Topology topology, ProgressLog log) {
    Placement placement = new Placement(topology, gpus);
    boolean inPlace = IntStream.range(0, gpus.size()).allMatch(rank -> gpus.get(rank) == rank);
    return device -> {
      int number = placement.numberOf(device);
      Optional<RankProgram> program =
          number < 0
              ? Optional.empty()
              : device < topology.gpus()
                  ? Optional.of(device)
                      .filter(members::get)
                      .map(gpu -> workload.programFor(number, log))
                  : workload.programForSwitch(number);
      return program.map(
          own ->
              inPlace
                  ? own
                  : new RelocatedProgram(own, placement::deviceOf, placement::numberOf, 0));
    };
  }
}
