package weft.port;

/**
 * The flow control of a gateway: {@code near} on the links within its site, and {@code far} on the
 * links between sites.
 */
public record FlowControlByPort(FlowControl near, int firstFarPort, FlowControl far)
    implements FlowControl {
  @Override
  public boolean admits(Ports ports, int ingress, int egress, int wireBytes) {
    return of(ports, ingress).admits(ports, ingress, egress, wireBytes);
  }

  @Override
  public boolean admitsAhead(Ports ports, int output) {
    return near.admitsAhead(ports, output);
  }

  @Override
  public void onOverflow(Ports ports, int ingress, int egress, int chunk) {
    of(ports, ingress).onOverflow(ports, ingress, egress, chunk);
  }

  @Override
  public void onEnqueue(Ports ports, int ingress, int wireBytes) {
    of(ports, ingress).onEnqueue(ports, ingress, wireBytes);
  }

  @Override
  public void onDequeue(Ports ports, int ingress, int wireBytes) {
    of(ports, ingress).onDequeue(ports, ingress, wireBytes);
  }

  @Override
  public void onDeparture(Ports ports, int ingress, int wireBytes) {
    of(ports, ingress).onDeparture(ports, ingress, wireBytes);
  }

  private FlowControl of(Ports ports, int ingress) {
    return ports.index(ingress) < firstFarPort ? near : far;
  }
}
