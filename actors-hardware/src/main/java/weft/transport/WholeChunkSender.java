package weft.transport;

import weft.event.ChunkField;
import weft.port.Ports;

/**
 * A GPU's NVLinks, for streams of small pieces. Each piece stays one chunk and takes whichever
 * NVSwitch is free, which loads the links as striping would with a fraction of the events.
 */
final class WholeChunkSender extends Sender {

  private int plane;

  WholeChunkSender(TransportModel model, Transport owner, int firstPort, int portCount) {
    super(model, owner, 1, firstPort, portCount);
  }

  @Override
  boolean claimTurn(int trafficClass) {
    int soonest = Ports.NONE;
    for (int tried = 0; tried < portCount; tried++) {
      plane = (plane + 1) % portCount;
      int port = port(plane);
      if (ports.idleFor(port)) {
        return true;
      }
      soonest =
          ports.permitted(port)
                  && (soonest == Ports.NONE || ports.drainedAtPs(port) < ports.drainedAtPs(soonest))
              ? port
              : soonest;
    }
    return soonest != Ports.NONE && ports.claimWire(soonest);
  }

  @Override
  long sendTurn(Transfer transfer) {
    int chunk = cutNext(transfer);
    int port = port(plane);
    if (model.failover().linksBetween(owner.device(), transfer.dst, context.nowPs())[plane] > 0) {
      return ports.transmit(port, chunk);
    }
    // The NVSwitch died after this message was opened. Messages that are opened later are
    // striped.
    long freePs =
        context.nowPs()
            + ports.timePs(port, (double) context.chunks().get(chunk, ChunkField.WIRE_BYTES));
    ports.occupyUntil(port, freePs);
    owner.nvlink().forward(chunk);
    return freePs;
  }
}
