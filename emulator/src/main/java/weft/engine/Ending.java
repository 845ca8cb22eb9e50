package weft.engine;

import java.util.List;
import weft.job.Stall;

/**
 * How a run ended. Every shard comes to the same.
 *
 * @param progressPs when the job last moved
 * @param stalls each time that the job's watchdog fired
 */
public record Ending(Kind kind, long atPs, long progressPs, List<Stall> stalls) {
  /** Why no further round was run. */
  public enum Kind {
    FINISHED,
    STALLED,
    CANCELLED
  }
}
