package weft.transport;

import java.util.stream.Stream;
import weft.event.ChunkField;
import weft.port.Port;

/** A NIC with a port to each plane of the fabric. Each chunk takes the next that is free. */
final class MultiPlaneNic extends Nic {
  private final Port[] planes;

  MultiPlaneNic(TransportModel model, Transport owner, Port[] planes) {
    // Each NIC starts on another plane, or all senders would reach a given peer by the same
    // one.
    super(model, owner, planes[owner.device() % planes.length]);
    this.planes = planes;
  }

  @Override
  boolean claimTurn(int trafficClass) {
    for (int i = 1; i <= planes.length; i++) {
      Port next = planes[(port.index() + i) % planes.length];
      if (next.lane(trafficClass).permitted() && next.claimWire()) {
        port = next;
        return true;
      }
    }
    return false;
  }

  /** A plane that does not reach the peer skips its turn, unless no plane reaches it. */
  @Override
  long sendTurn(Transfer transfer) {
    if (leadsTo(port, transfer.dst)
        || Stream.of(planes).noneMatch(plane -> leadsTo(plane, transfer.dst))) {
      return super.sendTurn(transfer);
    }
    port.occupyUntil(
        context.nowPs()
            + 1
            + port.timePs(
                (double) Math.min(transfer.readyBytes(), model.chunkSizes().get().fabricBytes())));
    return 0;
  }

  @Override
  void sendForwarded(int chunk) {
    int dst = context.chunks().getInt(chunk, ChunkField.DST);
    port =
        leadsTo(port, dst)
            ? port
            : Stream.of(planes).filter(plane -> leadsTo(plane, dst)).findFirst().orElse(port);
    super.sendForwarded(chunk);
  }

  private boolean leadsTo(Port plane, int dst) {
    return dst < context.gpus()
        ? model.failover().planeLeadsTo(owner.device(), plane.index(), dst, context.nowPs())
        : plane.peer() == dst;
  }
}
