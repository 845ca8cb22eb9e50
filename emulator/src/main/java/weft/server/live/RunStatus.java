package weft.server.live;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;

/**
 * Where a run stands.
 *
 * @param status queued, running, paused, or a result's status
 * @param digest absent unless the run has a result
 * @param submitted the wall-clock time, in ISO 8601
 */
public record RunStatus(
    String id,
    String name,
    String status,
    @Nullable String reason,
    int gpus,
    double timeUs,
    double progress,
    double pace,
    int jvms,
    String submitted,
    @Nullable String digest) {
  public static final String QUEUED = "queued";
  public static final String RUNNING = "running";
  public static final String PAUSED = "paused";

  /** Every status, in the order of a run's life. */
  public static final List<String> ALL =
      List.of(
          QUEUED,
          RUNNING,
          PAUSED,
          Result.COMPLETED,
          Result.FAILED,
          Result.DEADLOCK,
          Result.CANCELLED);

  public boolean over() {
    return ALL.indexOf(status) > ALL.indexOf(PAUSED);
  }
}
