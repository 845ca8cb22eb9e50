package weft.transport;

import java.util.stream.IntStream;
import weft.event.ChunkField;

/** A NIC with a port to each plane of the fabric. Each chunk takes the next that is free. */
final class MultiPlaneNic extends Nic {
  private final int[] planes;

  MultiPlaneNic(TransportModel model, Transport owner, int[] planes) {
    // Each NIC starts on another plane, or all senders would reach a given peer by the same
    // one.
    super(model, owner, planes[owner.device() % planes.length]);
    this.planes = planes;
  }

  @Override
  boolean claimTurn(int trafficClass) {
    for (int i = 1; i <= planes.length; i++) {
      int next = planes[(ports.index(port) + i) % planes.length];
      if (ports.permitted(ports.lane(next, trafficClass)) && ports.claimWire(next)) {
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
        || IntStream.of(planes).noneMatch(plane -> leadsTo(plane, transfer.dst))) {
      return super.sendTurn(transfer);
    }
    ports.occupyUntil(
        port,
        context.nowPs()
            + 1
            + ports.timePs(
                port,
                (double) Math.min(transfer.readyBytes(), model.chunkSizes().get().fabricBytes())));
    return 0;
  }

  @Override
  void sendForwarded(int chunk) {
    int dst = context.chunks().getInt(chunk, ChunkField.DST);
    port =
        leadsTo(port, dst)
            ? port
            : IntStream.of(planes).filter(plane -> leadsTo(plane, dst)).findFirst().orElse(port);
    super.sendForwarded(chunk);
  }

  private boolean leadsTo(int plane, int dst) {
    return dst < context.gpus()
        ? model.failover().planeLeadsTo(owner.device(), ports.index(plane), dst, context.nowPs())
        : ports.peer(plane) == dst;
  }
}
