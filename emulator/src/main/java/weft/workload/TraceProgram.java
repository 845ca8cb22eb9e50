package weft.workload;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.trace.Script;
import weft.trace.Task;

/**
 * Runs one rank's script: each task as soon as what it waits for is done, and its stream is free.
 */
final class TraceProgram implements RankProgram {
  /** It marks the tag of a plain message, whose number is the rest. */
  private static final long MESSAGE = Long.MIN_VALUE;

  private final TraceWorkload workload;
  private final int rankNumber;
  private final Script script;
  private final Calls calls;
  private final int[] waits;
  private final Deque<Integer> ready = new ArrayDeque<>();

  /** The first task of each stream is under way. */
  private final Map<Integer, Deque<Integer>> streams = new HashMap<>();

  /** By the message's number: the task that sends it or waits for it, and what has come of it. */
  private final Int2IntOpenHashMap waiting = new Int2IntOpenHashMap(2);

  private final Long2LongOpenHashMap arrivedBytes = new Long2LongOpenHashMap(2);
  private final Long2LongOpenHashMap arrivedPs = new Long2LongOpenHashMap(2);
  private @Nullable TimeSplit split;
  private int finished;
  private long finishedPs;

  TraceProgram(TraceWorkload workload, int rankNumber, Script script, Calls calls) {
    this.workload = workload;
    this.rankNumber = rankNumber;
    this.script = script;
    this.calls = calls;
    this.waits = IntStream.range(0, script.size()).map(task -> script.node(task).waits()).toArray();
  }

  Journal.RankRow row() {
    return new Journal.RankRow(
        rankNumber, done(), finished, finishedPs, split == null ? List.of() : split.spentPs());
  }

  @Override
  public boolean done() {
    return finished == script.size();
  }

  @Override
  public void onStart(Rank rank) {
    if (workload.training().isPresent()) {
      split = new TimeSplit(script, workload.trace().groups().size(), rank.nowPs());
    }

    IntStream.range(0, waits.length).filter(task -> waits[task] == 0).forEach(ready::add);
    startReady(rank);
  }

  @Override
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
    if (tag >= 0) {
      calls.onData(src, tag, bytes, tailPs);
      return;
    }
    int message = (int) tag;
    arrivedBytes.addTo(message, bytes);
    arrivedPs.mergeLong(message, tailPs, Math::max);
    endIfReceived(rank, message);
  }

  @Override
  public void onSent(Rank rank, long tag, long tailPs) {
    if (tag >= 0) {
      calls.onSent(tag, tailPs);
    } else {
      rank.wakeAt(tailPs, waiting.remove((int) tag));
    }
  }

  @Override
  public void onWake(Rank rank, long token) {
    if (token >>> Calls.SLOT_SHIFT > 0) {
      calls.onWake(token);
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
        communicate(rank, task, node);
        release(node.followers(false));
      }
    }
  }

  private void compute(Rank rank, int task) {
    Task.Compute compute = (Task.Compute) script.node(task).task();
    rank.wakeAt(
        rank.nowPs()
            + (compute.stream() == Task.Compute.GPU ? rank.compute(compute.ps()) : compute.ps()),
        task);
    release(script.node(task).followers(false));
  }

  private void communicate(Rank rank, int task, Script.Node node) {
    if (node.task() instanceof Task.Collective collective) {
      calls.start(
          rank,
          node.match(),
          workload.trace().groups().get(collective.group()),
          rankNumber,
          workload.plans().of(collective, rankNumber),
          () -> end(rank, task));
      return;
    }
    waiting.put(node.match(), task);
    if (node.task() instanceof Task.Send send) {
      long bytes = workload.trace().messageBytes().get(node.match());
      int to = workload.trace().peer(rankNumber, send.to());
      rank.open(to, 0, MESSAGE | node.match(), bytes, workload.messageEncoding(rank.isNear(to)))
          .release(bytes, 0);
    } else {
      endIfReceived(rank, node.match());
    }
  }

  private void endIfReceived(Rank rank, int message) {
    if (waiting.containsKey(message)
        && arrivedBytes.get(message) == workload.trace().messageBytes().get(message)) {
      arrivedBytes.remove(message);
      rank.wakeAt(Math.max(rank.nowPs(), arrivedPs.remove(message)), waiting.remove(message));
    }
  }

  private void end(Rank rank, int task) {
    finished++;
    finishedPs = rank.nowPs();
    if (split != null) {
      split.ended(task, finishedPs);
    }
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
