package weft.workload.core;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What the ranks of one workload had done when the run ended.
 *
 * @param status the run's, as the result names it
 * @param gpus the GPU of each rank
 * @param beganPs when the first attempt at the workload began
 * @param finishedBefore the repetitions that earlier attempts finished
 * @param flows the finished flows, in no order
 */
public record WorkloadOutcome(
    String status,
    List<Integer> gpus,
    long beganPs,
    long endPs,
    long finishedBefore,
    List<ProgressLog.RankRow> ranks,
    Supplier<Stream<ProgressLog.FlowRow>> flows,
    Supplier<Stream<ProgressLog.SpanRow>> spans) {
  public static final String COMPLETED = "completed";

  public boolean completed() {
    return status.equals(COMPLETED);
  }
}
