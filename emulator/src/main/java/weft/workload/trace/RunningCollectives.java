package weft.workload.trace;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.program.Encoding;
import weft.program.OutgoingMessage;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.topology.Topology;
import weft.trace.RankGroup;
import weft.transport.ChunkSizes;
import weft.workload.core.GroupTraffic;
import weft.workload.core.MappedRank;

/**
 * The collectives of a trace that are under way on one GPU or switch. Each runs as it would alone,
 * and sees only its own group. Its tags carry its number, and its tokens carry its slot.
 */
public final class RunningCollectives {

  private static final int NUMBER_SHIFT = 40;

  private final Topology topology;
  private final List<@Nullable RunningCollective> bySlot = new ArrayList<>();
  private final Map<Integer, RunningCollective> byNumber = new HashMap<>();
  private final Map<Integer, List<Arrival>> early = new HashMap<>();

  private record Arrival(int src, long tag, long bytes, long tailPs) {}

  public RunningCollectives(Topology topology) {
    this.topology = topology;
  }

  static int numberIn(long tag) {
    return (int) (tag >>> NUMBER_SHIFT);
  }

  boolean isRunning(int number) {
    return byNumber.containsKey(number);
  }

  /**
   * {@code member} is any rank of the group. {@code onDone} is called when the collective is over.
   */
  public void start(
      Rank real, int number, RankGroup group, int member, GroupPlans.Plan plan, Runnable onDone) {
    if (!bySlot.contains(null)) {
      bySlot.add(null);
    }
    RunningCollective call =
        new RunningCollective(real, number, bySlot.indexOf(null), group, member, plan, onDone);
    bySlot.set(call.slot, call);
    byNumber.put(number, call);
    call.program.onStart(call);
    Objects.requireNonNullElse(early.remove(number), List.<Arrival>of())
        .forEach(each -> onData(each.src, each.tag, each.bytes, each.tailPs));
  }

  public void onData(int src, long tag, long bytes, long tailPs) {
    RunningCollective call = byNumber.get(numberIn(tag));
    if (call == null) {
      early
          .computeIfAbsent(numberIn(tag), number -> new ArrayList<>())
          .add(new Arrival(src, tag, bytes, tailPs));
    } else {
      call.program.onData(
          call, inGroup(call.group, call.member, src), tag ^ call.tagBits, bytes, tailPs);
    }
  }

  public void onSent(long tag, long tailPs) {
    RunningCollective call = Objects.requireNonNull(byNumber.get(numberIn(tag)));
    call.program.onSent(call, tag ^ call.tagBits, tailPs);
  }

  public void onWake(long token) {
    RunningCollective call = bySlot.get((int) (token >>> TraceProgram.TOKEN_SHIFT) - 1);
    if (call == null) {
      return;
    }
    call.program.onWake(call, token ^ call.tokenBits);
    if (call.program.done()) {
      bySlot.set(call.slot, null);
      byNumber.remove(call.number);
      call.onDone.run();
    }
  }

  /** Forgets all. The timers that they have set are ignored, as long as no new one starts. */
  public void abandon() {
    Collections.fill(bySlot, null);
    byNumber.clear();
    early.clear();
  }

  /** The number that a device has in the plan of a group. */
  private int inGroup(RankGroup group, int member, int device) {
    return device < topology.gpus()
        ? group.positionOf(device)
        : device - switchOffset(group, member);
  }

  /**
   * A plan names the NVSwitches of the first nodes. This is the offset to the group's own
   * NVSwitches.
   */
  private int switchOffset(RankGroup group, int member) {
    return topology.nodeOf(group.member(member, 0)) * topology.nvSwitchesPerNode();
  }

  /** One collective's view of its device. */
  private final class RunningCollective extends MappedRank {
    final int number;
    final int slot;
    final long tagBits;
    final long tokenBits;
    final RankProgram program;
    final Runnable onDone;
    private final RankGroup group;
    private final int member;
    private final ChunkSizes chunks;

    private final int switchOffset;

    RunningCollective(
        Rank real,
        int number,
        int slot,
        RankGroup group,
        int member,
        GroupPlans.Plan plan,
        Runnable onDone) {
      super(real, inGroup(group, member, real.id()));
      this.number = number;
      this.slot = slot;
      this.group = group;
      this.member = member;
      this.onDone = onDone;
      this.chunks = plan.chunks();
      tagBits = (long) number << NUMBER_SHIFT;
      tokenBits = (slot + 1L) << TraceProgram.TOKEN_SHIFT;
      switchOffset = switchOffset(group, member);
      program = plan.traffic().program(real.id() >= topology.gpus(), GroupTraffic.Extent.WHOLE);
    }

    @Override
    protected int deviceOf(int peer) {
      return peer < topology.gpus() ? group.member(member, peer) : peer + switchOffset;
    }

    @Override
    public int chunkBytes() {
      return chunks.fabricBytes();
    }

    @Override
    public void sendAcknowledged(int peer, int queuePair, int trafficClass, long tag, long bytes) {
      super.sendAcknowledged(peer, queuePair, trafficClass, tag | tagBits, bytes);
    }

    @Override
    public OutgoingMessage open(int peer, int queuePair, long tag, long bytes, Encoding encoding) {
      return super.open(
          peer,
          queuePair,
          tag | tagBits,
          bytes,
          encoding.inChunksOf(isNear(peer) ? chunks.nvlinkBytes() : chunks.fabricBytes()));
    }

    @Override
    public void wakeAt(long atPs, long token) {
      super.wakeAt(atPs, token | tokenBits);
    }

    @Override
    public void signal(int peer, long token) {
      throw new UnsupportedOperationException("a collective's slot differs from rank to rank");
    }
  }
}
