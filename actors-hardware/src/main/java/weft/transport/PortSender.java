package weft.transport;

import weft.port.Port;

/**
 * Messages that end at the far end of one link: between a GPU and an NVSwitch that sums for it, or
 * from a fabric switch that sums; and those that a GPU's server takes on to storage. The share of a
 * dead NVLink bundle goes over PCIe.
 */
final class PortSender extends Sender {
  private final Port port;
  private final boolean nvlink;

  PortSender(TransportModel model, Transport owner, Port port) {
    super(model, owner, 1);
    this.port = port;
    this.nvlink = owner.isNear(port.peer());
  }

  /** What a switch merely forwards goes first. */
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
