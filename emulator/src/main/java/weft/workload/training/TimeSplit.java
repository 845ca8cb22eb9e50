package weft.workload.training;

import java.util.Arrays;
import java.util.List;
import weft.input.Words;
import weft.trace.Script;
import weft.trace.Task;
import weft.workload.core.ScriptCursor;
import weft.workload.progress.ProgressLog;

/** Divides one rank's time between its GPU's work and the tasks that kept the GPU waiting. */
public final class TimeSplit implements ScriptCursor.Listener {
  public static final int COMPUTE = 0;
  public static final int MESSAGES = 1;

  /** The groups' collectives follow, by their position. */
  public static final int FIRST_GROUP = 2;

  private static final int NONE = -1;

  private final Script script;
  private final long[] spentPs;
  private final long[] endPs;
  private final int[] releasedBy;
  private List<ProgressLog.SpanRow> spans = List.of();
  private int spanRank;
  private int keptSpans;
  private long countedUntilPs;

  /** What a training job calls a kind. */
  public static String nameOf(int kind) {
    if (kind < FIRST_GROUP) {
      return kind == COMPUTE ? "compute" : "bubble";
    }
    ParallelLayout.Axis axis = Training.AXES.get(kind - FIRST_GROUP);
    return Words.of(
        switch (axis) {
          case EXPERT_DATA -> ParallelLayout.Axis.DATA;
          case EXPERT_TENSOR -> ParallelLayout.Axis.TENSOR;
          default -> axis;
        });
  }

  public TimeSplit(Script script) {
    this.script = script;
    spentPs = new long[FIRST_GROUP + Training.AXES.size()];
    endPs = new long[script.size()];
    releasedBy = new int[script.size()];
    Arrays.fill(releasedBy, NONE);
  }

  @Override
  public void onStart(long nowPs) {
    countedUntilPs = nowPs;
  }

  /**
   * When a GPU task ends, the time since the previous one is charged to the chain of tasks that it
   * waited for.
   */
  @Override
  public void onEnd(int task, long nowPs) {
    endPs[task] = nowPs;
    script.node(task).followers(true).forEach(follower -> releasedBy[follower] = task);
    if (kindOf(task) == COMPUTE) {
      for (int at = task; at != NONE && endPs[at] > countedUntilPs; at = releasedBy[at]) {
        long fromPs = Math.max(countedUntilPs, releasedBy[at] == NONE ? 0 : endPs[releasedBy[at]]);
        spentPs[kindOf(at)] += endPs[at] - fromPs;
        if (spans.size() < keptSpans && fromPs < endPs[at]) {
          spans.add(new ProgressLog.SpanRow(spanRank, kindOf(at), fromPs, endPs[at]));
        }
      }
      countedUntilPs = nowPs;
    }
  }

  /** Adds a number of spans to a list, under a rank. */
  void keepSpans(int most, int rank, List<ProgressLog.SpanRow> into) {
    keptSpans = most;
    spanRank = rank;
    spans = into;
  }

  @Override
  public List<Long> spentPs() {
    return Arrays.stream(spentPs).boxed().toList();
  }

  private int kindOf(int task) {
    Task own = script.node(task).task();
    return own instanceof Task.Collective collective
        ? FIRST_GROUP + collective.group() % Training.AXES.size()
        : own instanceof Task.Compute ? COMPUTE : MESSAGES;
  }
}
