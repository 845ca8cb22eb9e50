package weft.port;

/** Lossy Ethernet: nobody is held back, and what finds its output's queue full is dropped. */
public record TailDrop(SwitchBuffer buffer) implements FlowControl {
  @Override
  public boolean admits(PortLane ingress, PortLane egress, int wireBytes) {
    return egress.queuedBytes() < buffer.limitBytes();
  }
}
