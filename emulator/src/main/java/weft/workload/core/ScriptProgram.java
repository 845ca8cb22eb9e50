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
public final class ScriptProgram implements RankProgram {

  private final Script script;
  private final Carrier carrier;
  private final Listener listener;
  private final int[] waits;
  private final Deque<Integer> ready = new ArrayDeque<>();

  /** The first task of each stream is under way. */
  private final Map<Integer, Deque<Integer>> streams = new HashMap<>();

  private int finished;
  private long finishedPs;

  /** Hears of the start, and of the end of each task. */
  public interface Listener {
    default void onStart(long nowPs) {}

    void onEnd(int task, long nowPs);
  }

  public ScriptProgram(Script script, Carrier carrier, Listener listener) {
    this.script = script;
    this.carrier = carrier;
    this.listener = listener;
    this.waits = IntStream.range(0, script.size()).map(task -> script.node(task).waits()).toArray();
  }

  public ProgressLog.RankRow row(int rank, List<Long> spentPs) {
    return new ProgressLog.RankRow(rank, done(), finished, finishedPs, spentPs);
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
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
    carrier.onData(rank, src, tag, bytes, tailPs);
  }

  @Override
  public void onSent(Rank rank, long tag, long tailPs) {
    carrier.onSent(rank, tag, tailPs);
  }

  @Override
  public void onWake(Rank rank, long token) {
    if (carrier.isHalted(rank.nowPs())) {
      return;
    }
    if (token >>> Carrier.TOKEN_SHIFT > 0) {
      carrier.onWake(rank, token);
    } else {
      end(rank, (int) token);
    }
    startReady(rank);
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
        carrier.start(rank, task, node, () -> end(rank, task));
        release(node.followers(false));
      }
    }
  }

  private void compute(Rank rank, int task) {
    Task.Compute compute = (Task.Compute) script.node(task).task();
    rank.wakeAt(
        rank.nowPs()
            + (compute.stream() == Task.Compute.GPU
                ? carrier.compute(rank, compute.ps())
                : compute.ps()),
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
