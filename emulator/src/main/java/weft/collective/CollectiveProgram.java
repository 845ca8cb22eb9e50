package weft.collective;

import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weft.program.Rank;
import weft.program.RankProgram;

/**
 * Runs a schedule on one GPU or switch, a number of times. Repetitions follow each other without a
 * barrier.
 */
public final class CollectiveProgram implements RankProgram {

  private final Schedule schedule;
  private final long repetitions;
  private final long computePs;
  private final Kernel kernel;
  private Lane[] lanes = {};

  /** Data that came before its step began. A fast peer does not wait for this rank. */
  private final Long2ObjectOpenHashMap<Early> early = new Long2ObjectOpenHashMap<>(2);

  private int busyLanes;
  private long finished;
  private long finishedPs;

  /** What one source has sent for a step so far, and the same for the source before. */
  private static final class Early {
    final int src;
    final @Nullable Early other;
    long bytes;
    long tailPs;

    Early(int src, @Nullable Early other) {
      this.src = src;
      this.other = other;
    }
  }

  public CollectiveProgram(Schedule schedule, Kernel kernel, long repetitions, long computePs) {
    this.computePs = computePs;
    this.schedule = schedule;
    this.repetitions = repetitions;
    this.kernel = kernel;
  }

  /** The repetitions that this rank has finished. */
  public long finished() {
    return finished;
  }

  /** When it finished the last of them. */
  public long finishedPs() {
    return finishedPs;
  }

  @Override
  public boolean done() {
    return finished == repetitions;
  }

  @Override
  public void onStart(Rank rank) {
    lanes = new Lane[schedule.lanesOf(rank.id())];
    int pieces = kernel.pieces(schedule.streamBytes(), rank.chunkBytes());
    Arrays.setAll(
        lanes,
        index ->
            schedule.relayDepth() > 0
                ? new RelayLane(rank, kernel, index, pieces)
                : new Lane(rank, kernel, index));
    for (Lane lane : lanes) {
      int returning = schedule.returningLane(rank.id(), lane.index);
      if (returning != Schedule.NO_LANE) {
        ((RelayLane) lane).limitBy((RelayLane) lanes[returning], schedule.streamBytes());
      }
    }
    rank.wakeAt(rank.nowPs() + compute(rank) + kernel.launchPs(), Tokens.LAUNCH);
  }

  @Override
  public void onWake(Rank rank, long token) {
    int reason = Tokens.reason(token);
    switch (reason) {
      case Tokens.LAUNCH -> launch();
      case Tokens.FINISH -> finishRepetition(rank);
      case Tokens.STEP_END -> endStep(lanes[Tokens.lane(token)]);
      default ->
          ((RelayLane) lanes[Tokens.lane(token)])
              .onUsable(reason == Tokens.NEAR, Tokens.pieces(token));
    }
  }

  @Override
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
    Lane lane = lanes[Tags.receivingLane(tag)];
    if (lane.running && lane.tag() == Tags.atReceiver(tag)) {
      lane.onData(src, bytes, tailPs);
      endIfSettled(lane);
      return;
    }
    Early head = early.get(Tags.atReceiver(tag));
    Early entry = head;
    // Only a relay tells its sources apart, and it has few. Any other tells the media apart.
    while (entry != null
        && (lane instanceof RelayLane
            ? entry.src != src
            : rank.isNear(entry.src) != rank.isNear(src))) {
      entry = entry.other;
    }
    if (entry == null) {
      entry = new Early(src, head);
      early.put(Tags.atReceiver(tag), entry);
    }
    entry.bytes += bytes;
    entry.tailPs = Math.max(entry.tailPs, tailPs);
  }

  @Override
  public void onSent(Rank rank, long tag, long tailPs) {
    Lane lane = lanes[Tags.sendingLane(tag)];
    lane.onSent(tailPs);
    endIfSettled(lane);
  }

  private void launch() {
    busyLanes = lanes.length;
    for (Lane lane : lanes) {
      lane.restart(finished);
    }
    for (Lane lane : lanes) {
      advance(lane);
    }
  }

  private void endStep(Lane lane) {
    lane.running = false;
    lane.step++;
    // Progress in one lane may let the next go on, and that one the next.
    for (int index = lane.index; index < lanes.length && mayMove(index, lane); index++) {
      advance(lanes[index]);
    }
  }

  private boolean mayMove(int index, Lane woken) {
    return index == woken.index || (!lanes[index].running && lanes[index].step < schedule.steps());
  }

  /** Begins the lane's steps, up to one that takes time or has to wait for the lane before. */
  private void advance(Lane lane) {
    for (; lane.step < schedule.steps(); lane.step++) {
      int awaited = schedule.stepsAwaited(lane.index, lane.step);
      if (awaited > 0 && lane.index > 0 && lanes[lane.index - 1].step < awaited) {
        return;
      }
      lane.begin(schedule);
      for (Early entry = early.isEmpty() ? null : early.remove(lane.tag());
          entry != null;
          entry = entry.other) {
        lane.onData(entry.src, entry.bytes, entry.tailPs);
      }
      if (!lane.settled() || lane.endPs() > lane.rank.nowPs()) {
        endIfSettled(lane);
        return;
      }
      lane.running = false;
    }
    if (--busyLanes > 0) {
      return;
    }
    if (kernel.finishPs() == 0) {
      finishRepetition(lane.rank);
    } else {
      lane.rank.wakeAt(lane.rank.nowPs() + kernel.finishPs(), Tokens.FINISH);
    }
  }

  private void finishRepetition(Rank rank) {
    finished++;
    finishedPs = rank.nowPs();
    if (!done()) {
      // A lone rank with no launch latency must still let the clock move.
      long leastPs = finishedPs < finished ? 1 : 0;
      rank.wakeAt(finishedPs + Math.max(compute(rank) + kernel.launchPs(), leastPs), Tokens.LAUNCH);
    }
  }

  private long compute(Rank rank) {
    return computePs == 0 ? 0 : rank.compute(computePs);
  }

  private static void endIfSettled(Lane lane) {
    if (lane.settled()) {
      lane.rank.wakeAt(lane.endPs(), Tokens.of(Tokens.STEP_END, lane.index, 0));
    }
  }
}
