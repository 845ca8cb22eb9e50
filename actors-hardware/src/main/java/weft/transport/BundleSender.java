package weft.transport;

/**
 * Sends between a GPU and an NVSwitch that reduces. That switch has a share of every sum, so there
 * is no way round a dead bundle.
 */
final class BundleSender extends Sender {

  BundleSender(TransportModel model, Transport owner, int port) {
    super(model, owner, 1, port, 1);
  }

  @Override
  boolean claimTurn(int trafficClass) {
    return ports.claimBehindTransit(firstPort);
  }

  @Override
  long sendTurn(Transfer transfer) {
    return ports.transmit(firstPort, cutNext(transfer));
  }
}
