package weft.transport;

import weft.event.ChunkField;
import weft.port.Port;

/**
 * A GPU's NVLinks, for streams of small pieces. Each piece stays one chunk and takes whichever
 * NVSwitch is free, which loads the links as striping would with a fraction of the events.
 */
final class WholeChunkSender extends Sender {
  private final Port[] ports;
  private int plane;

  WholeChunkSender(TransportModel model, Transport owner, Port[] ports) {
    super(model, owner, 1);
    this.ports = ports;
  }

  @Override
  void readPortsAhead(int depth) {
    for (Port port : ports) {
      port.readAhead(depth);
    }
  }

  @Override
  Port portOf(Transfer transfer) {
    return ports[0];
  }

  @Override
  boolean claimTurn(int trafficClass) {
    Port soonest = null;
    for (int tried = 0; tried < ports.length; tried++) {
      plane = (plane + 1) % ports.length;
      Port port = ports[plane];
      if (port.idleFor(port.lane(0))) {
        return true;
      }
      soonest =
          port.lane(0).permitted()
                  && (soonest == null || port.drainedAtPs() < soonest.drainedAtPs())
              ? port
              : soonest;
    }
    return soonest != null && soonest.claimWire();
  }

  @Override
  long sendTurn(Transfer transfer) {
    int chunk = cutNext(transfer);
    Port port = ports[plane];
    if (model.failover().linksBetween(owner.device(), transfer.dst, context.nowPs())[plane] > 0) {
      return port.transmit(port.lane(0), chunk);
    }
    // The NVSwitch died after this message was opened. Messages that are opened later are
    // striped.
    long freePs =
        context.nowPs() + port.timePs((double) context.chunks().get(chunk, ChunkField.WIRE_BYTES));
    port.occupyUntil(freePs);
    owner.nvlink().forward(chunk);
    return freePs;
  }
}
