package weft.workload.core;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.ReplayLog;

/**
 * What the ranks of one workload had done when the run ended.
 *
 * @param status the run's, as the result names it
 * @param gpus the GPU of each rank
 * @param beganPs when the first attempt at the workload began
 * @param startPs when the last attempt began
 * @param flows the finished flows, in no order
 */
public record WorkloadOutcome(
    String status,
    List<Integer> gpus,
    long beganPs,
    long startPs,
    long endPs,
    List<ProgressLog.RankRow> ranks,
    Supplier<Stream<ProgressLog.FlowRow>> flows,
    Supplier<Stream<ProgressLog.SpanRow>> spans,
    Optional<ReplayLog> replay) {
  public static final String COMPLETED = "completed";
  public static final String FAILED = "failed";
  public static final String CANCELLED = "cancelled";

  public boolean completed() {
    return status.equals(COMPLETED);
  }

  /** The rounds of the last attempt that every rank finished. */
  public long rounds() {
    return ranks.stream().mapToLong(rank -> rank.rounds().count()).min().orElse(0);
  }
}
