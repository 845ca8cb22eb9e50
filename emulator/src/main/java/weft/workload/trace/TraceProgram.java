package weft.workload.trace;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import weft.program.Rank;
import weft.trace.Script;
import weft.trace.Task;
import weft.workload.core.ScriptProgram;

/** Sends every message and collective of a rank's script through the network. */
final class TraceProgram extends ScriptProgram {
  /** This bit marks the tag of a plain message. The other bits are the message's number. */
  private static final long MESSAGE = Long.MIN_VALUE;

  private final TraceWorkload workload;
  private final int rankNumber;
  private final RunningCollectives collectives;

  /** By the message's number: the task that sends it or waits for it, and what has come of it. */
  private final Int2IntOpenHashMap waiting = new Int2IntOpenHashMap(2);

  private final Long2LongOpenHashMap arrivedBytes = new Long2LongOpenHashMap(2);
  private final Long2LongOpenHashMap arrivedPs = new Long2LongOpenHashMap(2);

  TraceProgram(
      Script script,
      Listener listener,
      TraceWorkload workload,
      int rankNumber,
      RunningCollectives collectives) {
    super(script, listener);
    this.workload = workload;
    this.rankNumber = rankNumber;
    this.collectives = collectives;
  }

  @Override
  protected void startTransfer(Rank rank, int task, Script.Node node, Runnable onDone) {
    if (node.task() instanceof Task.Collective collective) {
      collectives.start(
          rank,
          node.match(),
          workload.trace().groups().get(collective.group()),
          rankNumber,
          workload.planOf(collective, rankNumber),
          onDone);
      return;
    }
    waiting.put(node.match(), task);
    if (node.task() instanceof Task.Send send) {
      long bytes = workload.trace().messageBytes().get(node.match());
      int to = workload.trace().peer(rankNumber, send.to());
      rank.open(to, 0, MESSAGE | node.match(), bytes, workload.messageEncoding(rank.isNear(to)))
          .release(0);
    } else {
      endIfReceived(rank, node.match());
    }
  }

  @Override
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
    if (tag >= 0) {
      collectives.onData(src, tag, bytes, tailPs);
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
      collectives.onSent(tag, tailPs);
    } else {
      rank.wakeAt(tailPs, waiting.remove((int) tag));
    }
  }

  @Override
  protected void onTransferWake(Rank rank, long token) {
    collectives.onWake(token);
  }

  private void endIfReceived(Rank rank, int message) {
    if (waiting.containsKey(message)
        && arrivedBytes.get(message) == workload.trace().messageBytes().get(message)) {
      arrivedBytes.remove(message);
      rank.wakeAt(Math.max(rank.nowPs(), arrivedPs.remove(message)), waiting.remove(message));
    }
  }
}
