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
  public boolean admits(Ports ports, int ingress, int egress, int wireBytes) {
    return ports.heldBytes(ingress) + wireBytes <= bufferBytes + overdraftBytes;
  }

  @Override
  public void onDeparture(Ports ports, int ingress, int wireBytes) {
    ports.oweCredit(ingress, wireBytes, bufferBytes / LUMPS);
  }
}
