package weft.workload.core;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import weft.program.RankProgram;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.WorkloadSpec;
import weft.topology.Topology;
import weft.traffic.Flow;
import weft.transport.ChunkSizes;
import weft.workload.progress.ProgressLog;

/** What the GPUs of a run do: their programs, their progress, and their part of the result. */
public interface Workload {
  /** Plans a workload that a {@link WorkloadKind} has read. */
  static Workload of(WorkloadSpec spec, WorkloadRequest request) {
    return ((PlannableSpec) spec).plan(request);
  }

  /** The program of one rank, which enters its progress in the log. */
  RankProgram programFor(int rank, ProgressLog progress);

  /** What a switch does with chunks that are addressed to it. */
  default Optional<RankProgram> programForSwitch(int device) {
    return Optional.empty();
  }

  /** What the workload asks of the network, estimated from a sample of its GPUs. */
  Demand demand();

  /** The flows between its ranks, if it is a list of them. */
  default Stream<Flow> flows() {
    return Stream.empty();
  }

  /** Whether each message's own time is a result. Such a workload needs finer chunks. */
  default boolean timesEachMessage() {
    return false;
  }

  /** The largest chunks that its messages are cut into. */
  default ChunkSizes chunks(Scenario scenario, Demand demand, int ranks) {
    return ChunkChoice.choose(scenario, demand, ranks, timesEachMessage(), false);
  }

  /** An estimate of the work of emulating one repetition without shortcuts. */
  default double chunkHops(Topology topology, Demand demand, ChunkSizes chunks) {
    return demand.chunkHops(topology, chunks);
  }

  /** The memory that its programs take when every chunk is emulated, beside their messages. */
  default double heapBytes() {
    return 0;
  }

  /** When it will about end, if its input says so; otherwise 0. */
  default long expectedEndPs() {
    return 0;
  }

  /** The repetitions that this attempt has to finish. */
  default long repetitions() {
    return 1;
  }

  /** The repetitions within so many finished rounds. */
  default long repetitionsIn(long rounds) {
    return rounds;
  }

  /** The repetitions of an attempt that the next need not do again. */
  default long repetitionsKept(EndedAttempt attempt) {
    return attempt.rounds();
  }

  /** The useful FLOPs of one repetition, summed over the GPUs. */
  default double flopsPerRepetition() {
    return 0;
  }

  /** The name of the algorithm that was chosen, if the workload is one operation. */
  default Optional<String> algorithm() {
    return Optional.empty();
  }

  /** The workload's block of the result. */
  Optional<WorkloadReport> report(WorkloadOutcome outcome);

  /** What the diagnosis needs to know beyond the counters of the ports. */
  default WorkloadEvidence evidence(WorkloadOutcome outcome) {
    return new WorkloadEvidence() {};
  }

  /**
   * The part of an outcome that belongs to each of its jobs, with times that count from that job's
   * start.
   */
  default List<WorkloadOutcome> outcomesOfJobs(WorkloadOutcome outcome) {
    return List.of(outcome);
  }

  /** The workload's own tables in a run folder. */
  default List<DetailTable> tables(WorkloadOutcome outcome) {
    return List.of();
  }

  /** Its rounds, whose times can be reused. Empty if all of its chunks have to be emulated. */
  default Optional<Scripted> scripted() {
    return Optional.empty();
  }

  /**
   * Whether its programs emulate a sample of their operations, and book the others in their log.
   */
  default boolean booksOperations() {
    return false;
  }

  /** What a key of such a booking stands for. */
  default List<GroupOperation> operationsOf(long key) {
    return List.of();
  }

  /** The jobs that it consists of, when it runs as {@code whole}. */
  default List<PlacedJob> jobs(PlacedJob whole) {
    return List.of(whole);
  }

  /** Present if its jobs come and go, so that the run is a replay. */
  default Optional<JobStream> jobStream() {
    return Optional.empty();
  }
}
