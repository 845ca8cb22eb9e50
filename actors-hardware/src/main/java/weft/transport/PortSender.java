package weft.transport;

import weft.port.Port;

/**
 * Sends over one given port: between a GPU and a switch that reduces, or from a GPU towards
 * storage. If that port is a dead NVLink bundle, its traffic goes over PCIe.
 */
final class PortSender extends Sender {
  private final Port port;
  private final boolean nvlink;

  PortSender(TransportModel model, Transport owner, Port port) {
    super(model, owner, 1);
    this.port = port;
    this.nvlink = owner.isNear(port.peer());
  }

  /** A switch's transit traffic has priority over the messages that it sends itself. */
  @Override
  boolean claimTurn(int trafficClass) {
    return !port.lane(0).hasQueue() && port.lane(0).permitted() && port.claimWire();
  }

  @Override
  long sendTurn(Transfer transfer) {
    if (!nvlink) {
      return port.transmit(port.lane(0), cutPackets(transfer));
    }
    int chunk = cutNext(transfer);
    int sharingPcie = model.failover().deadBundles(owner.device(), port, context.nowPs());
    if (sharingPcie == 0) {
      return port.transmit(port.lane(0), chunk);
    }
    int gpu = Math.min(owner.device(), port.peer());
    return overPcie(
        chunk, sharingPcie * model.failover().pciePsPerByte(gpu, gpu, context.nowPs()), port);
  }
}
