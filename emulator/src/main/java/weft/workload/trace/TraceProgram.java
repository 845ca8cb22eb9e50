package weft.workload.trace;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.units.Time;
import weft.workload.core.RoundSchedule;
import weft.workload.core.ScriptCursor;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.RoundGate;
import weft.workload.progress.RoundsDone;

/**
 * Takes one rank through the rounds of its job, and sends every message and collective through the
 * network.
 */
final class TraceProgram implements RankProgram, ScriptCursor.Host {
  /** A token below this bit is a task that has ended. Higher tokens are those of collectives. */
  static final int TOKEN_SHIFT = 35;

  /** This bit marks the tag of a plain message. The other bits are the message's number. */
  private static final long MESSAGE = Long.MIN_VALUE;

  /** The number of the message that is a rank's checkpoint. */
  private static final int STORE = Integer.MAX_VALUE;

  private final TraceWorkload workload;
  private final RoundSchedule roundSchedule;
  private final int rankNumber;
  private final ProgressLog progress;
  private final RoundGate gate;
  private final RunningCollectives collectives;

  /** By the message's number: the task that sends it or waits for it, and what has come of it. */
  private final Int2IntOpenHashMap waiting = new Int2IntOpenHashMap(2);

  private final Long2LongOpenHashMap arrivedBytes = new Long2LongOpenHashMap(2);
  private final Long2LongOpenHashMap arrivedPs = new Long2LongOpenHashMap(2);
  private @Nullable Rank device;
  private ScriptCursor cursor;
  private RoundsDone rounds = RoundsDone.NONE;
  private List<Long> spentPs = List.of();
  private long roundStartPs;
  private long finished;
  private long finishedPs;

  TraceProgram(
      TraceWorkload workload,
      int rankNumber,
      ProgressLog progress,
      RunningCollectives collectives) {
    this.workload = workload;
    this.roundSchedule = workload.roundSchedule();
    this.rankNumber = rankNumber;
    this.progress = progress;
    this.collectives = collectives;
    this.gate = progress.gateFor(rankNumber, roundSchedule.cycleRounds());
    this.cursor = nextCursor();
    progress.follow(gate.counting(this::row));
  }

  private ProgressLog.RankRow row() {
    return new ProgressLog.RankRow(rankNumber, done(), finished, finishedPs, rounds, spentPs);
  }

  @Override
  public boolean done() {
    return rounds.count() + gate.skippedRounds() == roundSchedule.rounds();
  }

  @Override
  public void onStart(Rank rank) {
    device = rank;
    roundStartPs = rank.nowPs();
    cursor.start(roundStartPs);
    endRoundIfDone(rank);
  }

  @Override
  public void onWake(Rank rank, long token) {
    if (token == RoundGate.RESUME) {
      gate.resume(rank.host());
      beginNextRound(rank);
      return;
    }
    if (token >>> TOKEN_SHIFT > 0) {
      collectives.onWake(token);
    } else {
      end((int) token);
    }
    cursor.startReady();
    endRoundIfDone(rank);
  }

  @Override
  public void startCompute(int task, Task.Compute compute) {
    Rank rank = Objects.requireNonNull(device);
    rank.wakeAt(
        rank.nowPs()
            + (compute.stream() == Task.Compute.GPU ? rank.compute(compute.ps()) : compute.ps()),
        task);
  }

  @Override
  public void startTransfer(int task, Script.Node node) {
    Rank rank = Objects.requireNonNull(device);
    Trace trace = roundSchedule.step();
    // A peer can be one step ahead, so odd steps have numbers of their own.
    int odd = (int) (roundSchedule.stepsIn(rounds.count()) % 2);
    if (node.task() instanceof Task.Collective collective) {
      collectives.start(
          rank,
          node.match() + odd * trace.collectives().size(),
          trace.groups().get(collective.group()),
          rankNumber,
          workload.planOf(collective, rankNumber),
          () -> end(task));
      return;
    }
    if (node.task() instanceof Task.Store store) {
      waiting.put(STORE, task);
      rank.sendAcknowledged(workload.serverOf(rankNumber), 0, 0, MESSAGE | STORE, store.bytes());
      return;
    }
    int message = node.match() + odd * trace.messageBytes().size();
    waiting.put(message, task);
    if (node.task() instanceof Task.Send send) {
      int to = trace.peer(rankNumber, send.to());
      rank.open(
              to, 0, MESSAGE | message, bytesOf(message), workload.messageEncoding(rank.isNear(to)))
          .release(0);
    } else {
      endIfReceived(rank, message);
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
    } else if ((int) tag != STORE) {
      rank.wakeAt(tailPs, waiting.remove((int) tag));
    }
  }

  @Override
  public void onAcknowledged(Rank rank, long tag) {
    rank.wakeAt(rank.nowPs(), waiting.remove(STORE));
  }

  private void end(int task) {
    finished++;
    finishedPs = Objects.requireNonNull(device).nowPs();
    cursor.end(task, finishedPs);
  }

  private void endRoundIfDone(Rank rank) {
    if (!cursor.done() || done() || gate.parkedPs() != Time.NEVER_PS) {
      return;
    }
    rounds =
        rounds.plus(
            1, rank.nowPs() - roundStartPs, rank.nowPs(), roundSchedule.saves(rounds.count()));
    spentPs = ProgressLog.RankRow.spentSum(spentPs, cursor.spentPs(), 1);
    if (!gate.parks(rounds.count(), rank.nowPs())) {
      beginNextRound(rank);
    }
  }

  private void beginNextRound(Rank rank) {
    if (!done()) {
      cursor = nextCursor();
      onStart(rank);
    }
  }

  private ScriptCursor nextCursor() {
    long round = rounds.count() + gate.skippedRounds();
    return new ScriptCursor(
        roundSchedule.traceOf(round).scriptOf(rankNumber),
        roundSchedule.saves(round)
            ? ScriptCursor.Listener.NOBODY
            : workload.listenerFor(rankNumber, progress),
        this);
  }

  private long bytesOf(int message) {
    List<Long> all = roundSchedule.step().messageBytes();
    return all.get(message % all.size());
  }

  private void endIfReceived(Rank rank, int message) {
    if (waiting.containsKey(message) && arrivedBytes.get(message) == bytesOf(message)) {
      arrivedBytes.remove(message);
      rank.wakeAt(Math.max(rank.nowPs(), arrivedPs.remove(message)), waiting.remove(message));
    }
  }
}
