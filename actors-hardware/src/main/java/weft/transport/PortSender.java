package weft.transport;

import weft.port.Port;

/**
 * Sends over one given port of a packet network: from a switch that reduces, or from a GPU towards
 * storage.
 */
final class PortSender extends PacketSender {
  private final Port port;

  PortSender(TransportModel model, Transport owner, Port port) {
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
    return port.transmit(port.lane(0), cutFor(port, transfer, 1));
  }
}
