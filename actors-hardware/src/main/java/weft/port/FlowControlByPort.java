package weft.port;

/** A gateway's: one kind for its site's links, and another from the first of its long ones on. */
public record FlowControlByPort(FlowControl near, int firstFarPort, FlowControl far)
    implements FlowControl {
  @Override
  public boolean admits(PortLane ingress, PortLane egress, int wireBytes) {
    return of(ingress).admits(ingress, egress, wireBytes);
  }

  @Override
  public void onEnqueue(PortLane ingress) {
    of(ingress).onEnqueue(ingress);
  }

  @Override
  public void onDeparture(PortLane ingress, int wireBytes) {
    of(ingress).onDeparture(ingress, wireBytes);
  }

  private FlowControl of(PortLane ingress) {
    return ingress.portIndex() < firstFarPort ? near : far;
  }
}
