package weft.workload.core;

import java.util.Map;
import weft.program.RankProgram;
import weft.trace.Task;
import weft.trace.Trace;

/**
 * What a workload must provide to be timed from excerpts. All ranks of a stage run the same script.
 */
public interface StagedScripts extends Workload {
  Trace trace();

  /** How many neighbouring ranks of a stage wait for each other within every layer. */
  int modelParallelRanks();

  /** The cost of a send or a collective on a rank. */
  TaskCost costOf(Task task, int rank);

  /**
   * Other scripts for the same ranks and groups, in which each task's ring stops after the given
   * steps.
   */
  StagedScripts excerpt(Trace part, Map<Task, Integer> stepsByTask);

  /** The program of one rank, which tells the listener of its progress. */
  RankProgram programWith(int rank, ScriptProgram.Listener listener);

  /** The program of a stage's first rank, whose progress is logged for every rank of the stage. */
  RankProgram programForStage(int firstRank, ScriptProgram.Factory factory, ProgressLog progress);
}
