package weft.transport;

/**
 * Sends over one given port of a packet network: from a switch that reduces, or from a GPU towards
 * storage.
 */
final class PortSender extends PacketSender {

  PortSender(TransportModel model, Transport owner, int port) {
    super(model, owner, 1, port);
  }

  @Override
  boolean claimTurn(int trafficClass) {
    return ports.claimBehindTransit(firstPort);
  }

  @Override
  long sendTurn(Transfer transfer) {
    return ports.transmit(firstPort, cutFor(firstPort, transfer, 1));
  }
}
