package weft.transport;

import weft.port.Port;

/**
 * Sends between a GPU and an NVSwitch that reduces. That switch has a share of every sum, so there
 * is no way round a dead bundle.
 */
final class BundleSender extends Sender {
  private final Port port;

  BundleSender(TransportModel model, Transport owner, Port port) {
    super(model, owner, 1);
    this.port = port;
  }

  @Override
  void readPortsAhead(int depth) {
    port.readAhead(depth);
  }

  @Override
  Port portOf(Transfer transfer) {
    return port;
  }

  @Override
  boolean claimTurn(int trafficClass) {
    return port.claimBehindTransit();
  }

  @Override
  long sendTurn(Transfer transfer) {
    return port.transmit(port.lane(0), cutNext(transfer));
  }
}
