package weft.transport;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import weft.congestion.RateControl;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Field;
import weft.port.Port;
import weft.units.Time;

/** A GPU's port to the scale-out fabric, shared by queue pairs under their congestion control. */
sealed class Nic extends Sender permits MultiPlaneNic {
  /** That of the turn under way. */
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
    long duePs = pair.control.nextSendPs(site.nowPs());
    if (duePs <= site.nowPs()) {
      return true;
    }
    pair.parked.add(transfer);
    if (duePs < pair.wakePs) {
      pair.wakePs = duePs;
      site.schedule(
          duePs,
          owner.device(),
          Event.of(Event.PACE, 0, Integer.toUnsignedLong(transfer.flowLabel)));
    }
    return false;
  }

  @Override
  long sendTurn(Transfer transfer) {
    ChunkPool chunks = site.chunks();
    long nowPs = site.nowPs();
    int chunk = cutPackets(transfer);
    int wireBytes = chunks.getInt(chunk, Field.WIRE_BYTES);
    if (transfer.acknowledged && !model.acksEveryChunk()) {
      chunks.set(chunk, Field.ACK, transfer.offset == transfer.bytes ? Receiver.ACK_MESSAGE : 0);
    }
    if (model.congestion().isPresent()) {
      RateControl control = queuePairs.get(transfer.flowLabel).control;
      chunks.set(chunk, Field.SIGNAL, control.onSend(nowPs, wireBytes));
      chunks.set(chunk, Field.ECHO, control.wantsEveryEcho() ? 1 : 0);
    }
    long fetchedPs = nowPs + port.timePs(wireBytes / transfer.encoding.nicDuty());
    int exit =
        transfer.dst < site.gpus()
            ? model.detours().exitFor(owner.device(), transfer.dst, transfer.flowLabel, nowPs)
            : owner.device();
    if (exit == owner.device()) {
      chunks.set(chunk, Field.TAIL_PS, Math.max(fetchedPs, chunks.get(chunk, Field.TAIL_PS)));
      long tailPs = transmit(chunk);
      port.occupyUntil(fetchedPs);
      return tailPs;
    }
    // The dead port still sets the pace, so that the neighbour is not flooded.
    chunks.set(chunk, Field.VIA, exit);
    owner.nvlink().pass(chunk);
    port.occupyUntil(fetchedPs);
    return fetchedPs;
  }

  @Override
  void sendOn(int chunk) {
    // What is passed on waits in the highest class's line, and so travels in that class.
    site.chunks().set(chunk, Field.CLASS, 0);
    transmit(chunk);
  }

  @Override
  void abandon() {
    super.abandon();
    queuePairs.clear();
  }

  /** Hands an echo to its queue pair. Returns whether that may let something go. */
  boolean onEcho(int chunk) {
    ChunkPool chunks = site.chunks();
    QueuePair pair = queuePairs.get(chunks.getInt(chunk, Field.FLOW_LABEL));
    int wireBytes = chunks.getInt(chunk, Field.WIRE_BYTES);
    if (chunks.has(chunk, Field.BYTES)) {
      pair.control.onEcho(
          site.nowPs(),
          wireBytes,
          chunks.getInt(chunk, Field.SIGNAL),
          chunks.get(chunk, Field.PATH_PS));
    } else {
      pair.control.onLoss(site.nowPs(), wireBytes);
    }
    return unpark(pair);
  }

  void onPace(int flowLabel) {
    QueuePair pair = queuePairs.get(flowLabel);
    if (pair != null && pair.wakePs == site.nowPs()) {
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
    ChunkPool chunks = site.chunks();
    chunks.set(
        chunk,
        Field.VIA,
        model
            .detours()
            .entryFor(
                owner.device(),
                chunks.getInt(chunk, Field.DST),
                chunks.getInt(chunk, Field.FLOW_LABEL),
                site.nowPs()));
    return port.transmit(port.lane(chunks.getInt(chunk, Field.CLASS)), chunk);
  }
}
