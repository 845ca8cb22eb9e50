package weft.transport;

import weft.congestion.RateControl;
import weft.event.Answer;
import weft.event.ChunkField;
import weft.event.ChunkPool;

/** A GPU's port to the scale-out fabric. */
sealed class Nic extends PacketSender permits MultiPlaneNic {
  /** The port that the current chunk leaves by. */
  int port;

  private final boolean keepsOrder;

  Nic(TransportModel model, Transport owner, int firstPort) {
    super(model, owner, model.ports().laneCount(firstPort), firstPort);
    this.port = firstPort;
    this.keepsOrder = model.network().keepsOrder(model.cluster().topology());
  }

  @Override
  boolean claimTurn(int trafficClass) {
    return ports.permitted(ports.lane(port, trafficClass)) && ports.claimWire(port);
  }

  @Override
  RateControl newControl(int peer) {
    return model
        .congestion()
        .map(
            scheme ->
                scheme.newQueuePair(
                    model.failover().planes() * ports.capacityBytes(port, 1),
                    peer < context.gpus()
                        ? model.cluster().roundTripPs(owner.device(), peer)
                        : model.cluster().longestRoundTripPs()))
        .orElse(RateControl.NONE);
  }

  @Override
  long sendTurn(Transfer transfer) {
    ChunkPool chunks = context.chunks();
    long nowPs = context.nowPs();
    int chunk = cutFor(port, transfer, transfer.encoding.nicDuty());
    if (keepsOrder
        && transfer.connection == null
        && chunks.get(chunk, ChunkField.ACK) == Answer.WANT_BYTES) {
      chunks.set(
          chunk, ChunkField.ACK, transfer.offset == transfer.bytes ? Answer.WANT_MESSAGE : 0);
    }
    long fetchedPs =
        nowPs
            + ports.timePs(
                port, chunks.get(chunk, ChunkField.WIRE_BYTES) / transfer.encoding.nicDuty());
    int exit =
        transfer.dst < context.gpus()
            ? model.failover().exitFor(owner.device(), transfer.dst, transfer.flowLabel, nowPs)
            : owner.device();
    if (exit == owner.device()) {
      long tailPs = transmit(chunk);
      ports.occupyUntil(port, Math.max(fetchedPs, ports.busyUntilPs(port)));
      return tailPs;
    }
    // The dead port still sets the pace, so that the neighbour is not flooded.
    chunks.set(chunk, ChunkField.VIA, exit);
    owner.nvlink().forward(chunk);
    ports.occupyUntil(port, fetchedPs);
    return fetchedPs;
  }

  @Override
  void sendForwarded(int chunk) {
    // A forwarded chunk waits in the queue of the highest class, and so travels in that class.
    context.chunks().set(chunk, ChunkField.CLASS, 0);
    transmit(chunk);
  }

  /** Sends an answer to the chunk's sender, before any data. */
  final void sendAnswer(int answer) {
    int src = context.chunks().getInt(answer, ChunkField.SRC);
    address(answer, src);
    ports.transmitAhead(
        owner.port(model.failover().planeTowards(owner.device(), src, context.nowPs())), answer);
  }

  private long transmit(int chunk) {
    address(chunk, context.chunks().getInt(chunk, ChunkField.DST));
    return ports.transmit(
        ports.lane(port, context.chunks().getInt(chunk, ChunkField.CLASS)), chunk);
  }

  private void address(int chunk, int peer) {
    ChunkPool chunks = context.chunks();
    chunks.set(
        chunk,
        ChunkField.VIA,
        model
            .failover()
            .entryFor(
                owner.device(),
                peer,
                chunks.getInt(chunk, ChunkField.FLOW_LABEL),
                context.nowPs()));
  }
}
