package weft.workload.core;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import weft.trace.Script;
import weft.trace.Task;

/**
 * Walks one rank's script: it starts each task as soon as what it waits for is done and its stream
 * is free.
 */
public final class ScriptCursor {
  private final Script script;
  private final Listener listener;
  private final Host host;
  private final int[] waits;
  private final Deque<Integer> ready = new ArrayDeque<>();

  /** The first task of each stream is under way. */
  private final Map<Integer, Deque<Integer>> streams = new HashMap<>();

  private int finished;

  /** Carries out tasks, and later reports each to {@link #end}. */
  public interface Host {
    void startCompute(int task, Task.Compute compute);

    /** Starts any other kind of task. */
    void startTransfer(int task, Script.Node node);
  }

  /** Is told when the script starts, and when each task ends. */
  public interface Listener {
    Listener NOBODY = (task, nowPs) -> {};

    default void onStart(long nowPs) {}

    void onEnd(int task, long nowPs);

    /** The rank's time so far by activity, if the listener keeps such an account. */
    default List<Long> spentPs() {
      return List.of();
    }
  }

  public ScriptCursor(Script script, Listener listener, Host host) {
    this.script = script;
    this.listener = listener;
    this.host = host;
    this.waits = IntStream.range(0, script.size()).map(task -> script.node(task).waits()).toArray();
  }

  /** The tasks that have ended. */
  public int finished() {
    return finished;
  }

  public boolean done() {
    return finished == script.size();
  }

  public List<Long> spentPs() {
    return listener.spentPs();
  }

  public void start(long nowPs) {
    listener.onStart(nowPs);
    IntStream.range(0, waits.length).filter(task -> waits[task] == 0).forEach(ready::add);
    startReady();
  }

  /** Ends a task. Call {@link #startReady} after it. */
  public void end(int task, long nowPs) {
    finished++;
    listener.onEnd(task, nowPs);
    if (script.node(task).task() instanceof Task.Compute compute) {
      Deque<Integer> stream = Objects.requireNonNull(streams.get(compute.stream()));
      stream.remove();
      if (!stream.isEmpty()) {
        compute(stream.element());
      }
    }
    release(script.node(task).followers(true));
  }

  public void startReady() {
    while (!ready.isEmpty()) {
      int task = ready.remove();
      Script.Node node = script.node(task);
      if (node.task() instanceof Task.Compute compute) {
        Deque<Integer> stream =
            streams.computeIfAbsent(compute.stream(), key -> new ArrayDeque<>());
        stream.add(task);
        if (stream.size() == 1) {
          compute(task);
        }
      } else {
        host.startTransfer(task, node);
        release(node.followers(false));
      }
    }
  }

  private void compute(int task) {
    host.startCompute(task, (Task.Compute) script.node(task).task());
    release(script.node(task).followers(false));
  }

  private void release(List<Integer> followers) {
    for (int task : followers) {
      if (--waits[task] == 0) {
        ready.add(task);
      }
    }
  }
}
