package weft.transport;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import weft.congestion.RateControl;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.port.Port;
import weft.units.Time;

/** A GPU's port to the scale-out fabric, shared by queue pairs under their congestion control. */
sealed class Nic extends Sender permits MultiPlaneNic {
  /** The port that the current chunk leaves by. */
  Port port;

  private final Int2ObjectMap<QueuePair> queuePairs = new Int2ObjectOpenHashMap<>(2);

  /** A queue pair's congestion control, and the transfers that it is holding back. */
  private static final class QueuePair {
    final RateControl control;
    final List<Transfer> parked = new ArrayList<>(1);
    long wakePs = Time.NEVER_PS;

    QueuePair(RateControl control) {
      this.control = control;
    }
  }

  Nic(TransportModel model, Transport owner, Port port) {
    super(model, owner, port.lanes().size());
    this.port = port;
  }

  @Override
  boolean claimTurn(int trafficClass) {
    return port.lane(trafficClass).permitted() && port.claimWire();
  }

  @Override
  boolean admit(Transfer transfer) {
    if (model.congestion().isEmpty()) {
      return true;
    }
    QueuePair pair =
        queuePairs.computeIfAbsent(
            transfer.flowLabel,
            label -> new QueuePair(model.congestion().orElseThrow().newQueuePair()));
    long duePs = pair.control.nextSendPs(context.nowPs());
    if (duePs <= context.nowPs()) {
      return true;
    }
    pair.parked.add(transfer);
    if (duePs < pair.wakePs) {
      pair.wakePs = duePs;
      context.schedule(
          duePs,
          owner.device(),
          Event.of(Event.PACE, 0, Integer.toUnsignedLong(transfer.flowLabel)));
    }
    return false;
  }

  @Override
  long sendTurn(Transfer transfer) {
    ChunkPool chunks = context.chunks();
    long nowPs = context.nowPs();
    int chunk = cutPackets(transfer);
    int wireBytes = chunks.getInt(chunk, ChunkField.WIRE_BYTES);
    if (transfer.acknowledged && !model.acksEveryChunk()) {
      chunks.set(
          chunk, ChunkField.ACK, transfer.offset == transfer.bytes ? Receiver.ACK_MESSAGE : 0);
    }
    if (model.congestion().isPresent()) {
      RateControl control = queuePairs.get(transfer.flowLabel).control;
      chunks.set(chunk, ChunkField.SIGNAL, control.onSend(nowPs, wireBytes));
      chunks.set(chunk, ChunkField.WANTS_FEEDBACK, control.wantsFeedbackOnEveryChunk() ? 1 : 0);
    }
    long fetchedPs = nowPs + port.timePs(wireBytes / transfer.encoding.nicDuty());
    int exit =
        transfer.dst < context.gpus()
            ? model.failover().exitFor(owner.device(), transfer.dst, transfer.flowLabel, nowPs)
            : owner.device();
    if (exit == owner.device()) {
      chunks.set(
          chunk, ChunkField.TAIL_PS, Math.max(fetchedPs, chunks.get(chunk, ChunkField.TAIL_PS)));
      long tailPs = transmit(chunk);
      port.occupyUntil(fetchedPs);
      return tailPs;
    }
    // The dead port still sets the pace, so that the neighbour is not flooded.
    chunks.set(chunk, ChunkField.VIA, exit);
    owner.nvlink().forward(chunk);
    port.occupyUntil(fetchedPs);
    return fetchedPs;
  }

  @Override
  void sendForwarded(int chunk) {
    // A forwarded chunk waits in the queue of the highest class, and so travels in that class.
    context.chunks().set(chunk, ChunkField.CLASS, 0);
    transmit(chunk);
  }

  @Override
  void abandon() {
    super.abandon();
    queuePairs.clear();
  }

  /**
   * Passes an ACK to its queue pair's congestion control. Returns whether that unparked a transfer.
   */
  boolean onFeedback(int chunk) {
    ChunkPool chunks = context.chunks();
    QueuePair pair = queuePairs.get(chunks.getInt(chunk, ChunkField.FLOW_LABEL));
    int wireBytes = chunks.getInt(chunk, ChunkField.WIRE_BYTES);
    if (chunks.has(chunk, ChunkField.BYTES)) {
      pair.control.onFeedback(
          context.nowPs(),
          wireBytes,
          chunks.getInt(chunk, ChunkField.SIGNAL),
          chunks.get(chunk, ChunkField.PATH_PS));
    } else {
      pair.control.onLoss(context.nowPs(), wireBytes);
    }
    return unpark(pair);
  }

  void onPace(int flowLabel) {
    QueuePair pair = queuePairs.get(flowLabel);
    if (pair != null && pair.wakePs == context.nowPs()) {
      pair.wakePs = Time.NEVER_PS;
      unpark(pair);
    }
  }

  private boolean unpark(QueuePair pair) {
    boolean any = !pair.parked.isEmpty();
    for (int i = 0; i < pair.parked.size(); i++) {
      pair.parked.get(i).waiting = false;
      offer(pair.parked.get(i));
    }
    pair.parked.clear();
    return any;
  }

  private long transmit(int chunk) {
    ChunkPool chunks = context.chunks();
    chunks.set(
        chunk,
        ChunkField.VIA,
        model
            .failover()
            .entryFor(
                owner.device(),
                chunks.getInt(chunk, ChunkField.DST),
                chunks.getInt(chunk, ChunkField.FLOW_LABEL),
                context.nowPs()));
    return port.transmit(port.lane(chunks.getInt(chunk, ChunkField.CLASS)), chunk);
  }
}
