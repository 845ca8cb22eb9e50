package weft.workload.flow;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.List;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.traffic.Flow;
import weft.traffic.Traffic;
import weft.traffic.Trigger;
import weft.workload.progress.ProgressLog;

/**
 * Sends one GPU's flows, each at its time or on its trigger. A trigger is counted at the sender of
 * its first flow, and reaches other GPUs one link latency later.
 */
final class FlowProgram implements RankProgram {
  /** What a wake-up means. The rest of its token is a flow or a trigger. */
  private enum WakeReason {
    START_FLOW,
    ACTIVATE_TRIGGER,
    FLOW_RECEIVED;

    private static final List<WakeReason> ALL = List.of(values());

    long token(long subject) {
      return subject << 2 | ALL.indexOf(this);
    }
  }

  private final Traffic traffic;
  private final int gpu;
  private final int classes;
  private final long startPs;
  private final ProgressLog progress;
  private final Long2LongOpenHashMap startedPs = new Long2LongOpenHashMap(2);
  private final Long2LongOpenHashMap receivedBytes = new Long2LongOpenHashMap(2);
  private final Long2LongOpenHashMap receivedPs = new Long2LongOpenHashMap(2);
  private final Int2IntOpenHashMap activations = new Int2IntOpenHashMap(2);
  private long flowsToSend = -1;
  private long finished;
  private long finishedPs;

  FlowProgram(Traffic traffic, int gpu, int classes, long startPs, ProgressLog progress) {
    this.startPs = startPs;
    this.classes = classes;
    this.traffic = traffic;
    this.gpu = gpu;
    this.progress = progress;
  }

  ProgressLog.RankRow row() {
    return new ProgressLog.RankRow(gpu, done(), finished, finishedPs);
  }

  @Override
  public boolean done() {
    return finished == flowsToSend;
  }

  @Override
  public void onStart(Rank rank) {
    List<Flow> flows = traffic.from(gpu);
    flowsToSend = flows.size();
    for (Flow flow : flows) {
      if (flow.startTrigger() != Flow.NO_TRIGGER) {
        continue;
      }
      if (startPs + flow.startPs() <= rank.nowPs()) {
        start(rank, flow);
      } else {
        rank.wakeAt(startPs + flow.startPs(), WakeReason.START_FLOW.token(flow.id()));
      }
    }
  }

  @Override
  public void onWake(Rank rank, long token) {
    long subject = token >>> 2;
    switch (WakeReason.ALL.get((int) (token & 3))) {
      case START_FLOW -> start(rank, traffic.flow(subject));
      case ACTIVATE_TRIGGER -> activate(rank, (int) subject);
      case FLOW_RECEIVED -> activate(rank, traffic.flow(subject).receiveDoneTrigger());
    }
  }

  @Override
  public void onData(Rank rank, int src, long id, long bytes, long tailPs) {
    if (traffic.triggers().isEmpty() || traffic.flow(id).receiveDoneTrigger() == Flow.NO_TRIGGER) {
      return;
    }
    receivedPs.mergeLong(id, tailPs, Math::max);
    if (receivedBytes.addTo(id, bytes) + bytes == traffic.flow(id).bytes()) {
      receivedBytes.remove(id);
      rank.wakeAt(receivedPs.remove(id), WakeReason.FLOW_RECEIVED.token(id));
    }
  }

  @Override
  public void onAcknowledged(Rank rank, long id) {
    finished++;
    finishedPs = rank.nowPs();
    progress.flowFinished(id, startedPs.remove(id), finishedPs);
    activate(rank, traffic.flow(id).sendDoneTrigger());
  }

  private void start(Rank rank, Flow flow) {
    startedPs.put(flow.id(), rank.nowPs());
    rank.sendAcknowledged(
        flow.dst(),
        (int) flow.id(),
        Math.min(flow.priority(), classes - 1),
        flow.id(),
        flow.bytes());
  }

  private void activate(Rank rank, int position) {
    if (position == Flow.NO_TRIGGER || traffic.triggers().get(position).targets().isEmpty()) {
      return;
    }
    Trigger trigger = traffic.triggers().get(position);
    int keeper = trigger.targets().get(0).src();
    if (keeper != gpu) {
      rank.signal(keeper, WakeReason.ACTIVATE_TRIGGER.token(position));
      return;
    }
    for (Flow flow : trigger.startedBy(activations.addTo(position, 1) + 1)) {
      if (flow.src() == gpu) {
        start(rank, flow);
      } else {
        rank.signal(flow.src(), WakeReason.START_FLOW.token(flow.id()));
      }
    }
  }
}
