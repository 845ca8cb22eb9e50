package weft.workload.core;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.trace.Script;
import weft.trace.Task;

/**
 * Runs one rank's script: each task as soon as what it waits for is done, and its stream is free.
 */
public abstract class ScriptProgram implements RankProgram {
  /** A token below this bit is a task that has ended. Higher tokens are the subclass's own. */
  public static final int TOKEN_SHIFT = 35;

  private final Script script;

  private final Listener listener;
  private final int[] waits;
  private final Deque<Integer> ready = new ArrayDeque<>();

  /** The first task of each stream is under way. */
  private final Map<Integer, Deque<Integer>> streams = new HashMap<>();

  private int finished;
  private long finishedPs;

  /** Is told when the script starts, and when each task ends. */
  public interface Listener {
    default void onStart(long nowPs) {}

    void onEnd(int task, long nowPs);

    /** The rank's time so far by activity, if the listener keeps such an account. */
    default List<Long> spentPs() {
      return List.of();
    }
  }

  /** Makes the program of a script. */
  public interface Factory {
    ScriptProgram create(Script script, Listener listener);
  }

  protected ScriptProgram(Script script, Listener listener) {
    this.script = script;

    this.listener = listener;
    this.waits = IntStream.range(0, script.size()).map(task -> script.node(task).waits()).toArray();
  }

  public ProgressLog.RankRow row(int rank) {
    return new ProgressLog.RankRow(rank, done(), finished, finishedPs, listener.spentPs());
  }

  @Override
  public boolean done() {
    return finished == script.size();
  }

  @Override
  public void onStart(Rank rank) {
    listener.onStart(rank.nowPs());

    IntStream.range(0, waits.length).filter(task -> waits[task] == 0).forEach(ready::add);
    startReady(rank);
  }

  @Override
  public void onWake(Rank rank, long token) {

    if (token >>> TOKEN_SHIFT > 0) {
      onTransferWake(rank, token);
    } else {
      end(rank, (int) token);
    }
    startReady(rank);
  }

  /**
   * Starts a send, a receive or a collective. It ends by a wake-up whose token is the task, or by a
   * call of {@code onDone} from {@link #onTransferWake}.
   */
  protected abstract void startTransfer(Rank rank, int task, Script.Node node, Runnable onDone);

  /** Handles a wake-up with a token of the subclass's own. */
  protected abstract void onTransferWake(Rank rank, long token);

  /** Starts work on the GPU, and returns how long it takes. */
  protected long gpuTimePs(Rank rank, long workPs) {
    return rank.compute(workPs);
  }

  private void startReady(Rank rank) {
    while (!ready.isEmpty()) {
      int task = ready.remove();
      Script.Node node = script.node(task);
      if (node.task() instanceof Task.Compute compute) {
        Deque<Integer> stream =
            streams.computeIfAbsent(compute.stream(), key -> new ArrayDeque<>());
        stream.add(task);
        if (stream.size() == 1) {
          compute(rank, task);
        }
      } else {
        startTransfer(rank, task, node, () -> end(rank, task));
        release(node.followers(false));
      }
    }
  }

  private void compute(Rank rank, int task) {
    Task.Compute compute = (Task.Compute) script.node(task).task();
    rank.wakeAt(
        rank.nowPs()
            + (compute.stream() == Task.Compute.GPU ? gpuTimePs(rank, compute.ps()) : compute.ps()),
        task);
    release(script.node(task).followers(false));
  }

  private void end(Rank rank, int task) {
    finished++;
    finishedPs = rank.nowPs();
    listener.onEnd(task, finishedPs);
    if (script.node(task).task() instanceof Task.Compute compute) {
      Deque<Integer> stream = Objects.requireNonNull(streams.get(compute.stream()));
      stream.remove();
      if (!stream.isEmpty()) {
        compute(rank, stream.element());
      }
    }
    release(script.node(task).followers(true));
  }

  private void release(List<Integer> followers) {
    for (int task : followers) {
      if (--waits[task] == 0) {
        ready.add(task);
      }
    }
  }
}
