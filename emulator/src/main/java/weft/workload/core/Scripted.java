package weft.workload.core;

import weft.trace.Task;
import weft.workload.progress.ProgressLog;

/** A workload that is rounds of scripts. Its operations repeat, so their times can be reused. */
public interface Scripted {
  RoundSchedule roundSchedule();

  /** How many neighbouring ranks of a script wait for each other all the time. */
  default int replicaRanks() {
    return roundSchedule().step().width();
  }

  /**
   * The traffic of a send, a store or a collective, for the group that a rank is in. Like groups
   * get equal answers.
   */
  GroupTraffic trafficOf(Task task, int rank);

  /** Who is told of a rank's tasks in one step. */
  default ScriptCursor.Listener listenerFor(int rank, ProgressLog progress) {
    return ScriptCursor.Listener.NOBODY;
  }

  /** Whether a restart keeps every finished round, with no checkpoint. */
  default boolean keepsEveryRound() {
    return false;
  }

  /** What a collective or a send is for, such as {@code tensor}; empty if that is unknown. */
  default String activityOf(Task task) {
    return "";
  }
}
