package weft.port;

/**
 * Lets the upstream lane send only while it has credit (InfiniBand, NVLink). A chunk stands for
 * many packets, so it may start on any credit and overdraw it.
 *
 * @param overdraftBytes the largest chunk on the wire
 */
public record CreditFlowControl(long bufferBytes, long overdraftBytes) implements FlowControl {
  /** Credit is returned in lumps of 1/LUMPS of the buffer, as hardware batches its updates too. */
  private static final int LUMPS = 8;

  @Override
  public boolean admits(PortLane ingress, PortLane egress, int wireBytes) {
    return ingress.heldBytes() + wireBytes <= bufferBytes + overdraftBytes;
  }

  @Override
  public void onDeparture(PortLane ingress, int wireBytes) {
    if (ingress.oweCredit(wireBytes) >= bufferBytes / LUMPS) {
      ingress.returnCredit();
    }
  }
}
