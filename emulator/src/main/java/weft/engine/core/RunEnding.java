package weft.engine.core;

import java.util.List;
import weft.engine.recovery.AttemptEnd;

/**
 * How a run ended. Every shard computes the same ending.
 *
 * @param progressPs when the job last moved
 * @param attemptEnds each time that the job's watchdog fired
 */
public record RunEnding(Kind kind, long atPs, long progressPs, List<AttemptEnd> attemptEnds) {
  /** Why no further round was run. */
  public enum Kind {
    FINISHED,
    STALLED,
    CANCELLED
  }
}
