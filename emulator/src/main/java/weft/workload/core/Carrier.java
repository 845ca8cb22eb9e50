package weft.workload.core;

import weft.program.Rank;
import weft.trace.Script;

/**
 * Carries out the communication of one rank's script. It ends a task by calling back, or by waking
 * the rank with the task's position.
 */
public interface Carrier {
  /** Tokens from this bit up are the carrier's own. */
  int TOKEN_SHIFT = 35;

  /** {@code onDone} may be called only from {@link #onWake}. */
  void start(Rank rank, int task, Script.Node node, Runnable onDone);

  void onWake(Rank rank, long token);

  default void onData(Rank rank, int src, long tag, long bytes, long tailPs) {}

  default void onSent(Rank rank, long tag, long tailPs) {}

  /** As {@link Rank#compute}. */
  default long compute(Rank rank, long workPs) {
    return rank.compute(workPs);
  }

  /** Whether the script has to stop for good. */
  default boolean isHalted(long nowPs) {
    return false;
  }
}
