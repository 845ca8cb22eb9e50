package weft.transport;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import weft.event.ChunkField;
import weft.port.Ports;
import weft.routing.MeshRouter;

/**
 * A GPU's links into a routed scale-up domain. A message uses every port that begins a shortest
 * path to its peer. While all of those are busy it is parked, so that it blocks no other message.
 */
final class MeshSender extends Sender {
  /** One NVLink packet; it is not split. */
  private static final int PACKET_BYTES = 256;

  /** The longer ways that a dragonfly considers for a chunk. */
  private static final int DRAWS = 4;

  private final MeshRouter router;
  private final Deque<Parked> parked = new ArrayDeque<>();

  /** The ports that some parked transfer may be waiting for. */
  private long awaited;

  /** The ports towards the peer of the transfer that was admitted last. */
  private long ways;

  private long chosen = 1;

  /**
   * Where that transfer's chunk goes first: its peer or, in a dragonfly, perhaps a GPU of a third
   * group.
   */
  private int via;

  private record Parked(Transfer transfer, long outputs) {}

  MeshSender(TransportModel model, Transport owner, MeshRouter router) {
    super(model, owner, 1, Ports.NONE, 0);
    this.router = router;
  }

  @Override
  int portOf(Transfer transfer) {
    long first = router.firstHops(transfer.dst);
    return router.portOf(first == 0 ? router.anyPort() : first);
  }

  @Override
  boolean claimTurn(int trafficClass) {
    return true;
  }

  @Override
  boolean admit(Transfer transfer) {
    ways = router.firstHops(transfer.dst);
    long outputs = ways == 0 ? router.anyPort() : ways;
    long idle = idle(outputs);
    via = transfer.dst;
    for (int draw = 0;
        idle == 0 && ways != 0 && draw < DRAWS && model.network().nonMinimal();
        draw++) {
      int waypoint = router.drawWaypoint(transfer.dst, model.cluster().topology().gpusPerNode());
      long others = waypoint < 0 ? 0 : router.firstHops(waypoint);
      if (others != 0 && router.isQuicker(others, waypoint, ways, transfer.dst)) {
        idle = idle(others);
        via = waypoint;
        outputs |= others;
      }
    }
    if (idle == 0) {
      parked.add(new Parked(transfer, outputs));
      awaited |= outputs;
      return false;
    }
    long later = idle & -(chosen << 1);
    chosen = Long.lowestOneBit(later == 0 ? idle : later);
    return true;
  }

  @Override
  long sendTurn(Transfer transfer) {
    // The pieces are equal and each port gets as many, so that all ports finish together.
    int count = Math.max(1, Long.bitCount(ways));
    int mostBytes = transfer.encoding.payloadIn(model.chunkSizes().get().nvlinkBytes());
    long pieces = ((transfer.bytes - 1) / count / mostBytes + 1) * count;
    int bytes =
        (int)
            Math.min(
                transfer.readyBytes(),
                Math.max(Math.min(PACKET_BYTES, mostBytes), (transfer.bytes - 1) / pieces + 1));
    int chunk = cutStripe(transfer, bytes, transfer.tailPsOf(bytes));
    if (ways == 0) {
      return withoutWay(chunk);
    }
    router.begin(chunk);
    context.chunks().set(chunk, ChunkField.VIA, via);
    int port = router.portOf(chosen);
    return ports.transmit(ports.lane(port, MeshRouter.ENTRY_LANE), chunk);
  }

  @Override
  void sendForwarded(int chunk) {
    long outputs = router.firstHops(context.chunks().getInt(chunk, ChunkField.VIA));
    if (outputs == 0) {
      withoutWay(chunk);
    } else {
      router.begin(chunk);
      ports.sendFromMemory(router.portOf(idle(outputs) == 0 ? outputs : idle(outputs)), chunk);
    }
  }

  @Override
  void abandon() {
    super.abandon();
    parked.clear();
  }

  /** Unparks the oldest transfer that has a free port. Returns whether there was one. */
  boolean unparkOne() {
    long idle = idle(awaited);
    for (Iterator<Parked> each = idle == 0 ? Collections.emptyIterator() : parked.iterator();
        each.hasNext(); ) {
      Parked one = each.next();
      if ((one.outputs() & idle) != 0) {
        each.remove();
        unpark(one);
        return true;
      }
    }
    awaited &= parked.isEmpty() ? 0 : ~idle;
    for (long left = awaited; left != 0; left &= left - 1) {
      ports.claimWire(router.portOf(left));
    }
    return false;
  }

  /** Unparks every transfer, so that it is routed again. */
  void unparkAll() {
    parked.forEach(this::unpark);
    parked.clear();
  }

  private void unpark(Parked one) {
    one.transfer().waiting = false;
    offer(one.transfer());
  }

  private long idle(long outputs) {
    long idle = 0;
    for (long left = outputs; left != 0; left &= left - 1) {
      int port = router.portOf(left);
      idle |= ports.idleFor(ports.lane(port, MeshRouter.ENTRY_LANE)) ? Long.lowestOneBit(left) : 0;
    }
    return idle;
  }

  /** With no path left, a node falls back to PCIe and a direct network drops the chunk. */
  private long withoutWay(int chunk) {
    int via = context.chunks().getInt(chunk, ChunkField.VIA);
    int port = router.portOf(router.anyPort());
    if (model.failover().hasPcie()) {
      return overPcie(
          chunk, model.failover().pciePsPerByte(owner.device(), via, context.nowPs()), port);
    }
    ports.drop(port, chunk, router.faultTowards(via));
    return context.nowPs();
  }
}
