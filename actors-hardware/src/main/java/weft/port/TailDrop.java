package weft.port;

/** Lossy Ethernet: no sender is paused, and a chunk that finds its output queue full is dropped. */
public record TailDrop(SwitchBuffer buffer) implements FlowControl {
  @Override
  public boolean admits(PortLane ingress, PortLane egress, int wireBytes) {
    return egress.queuedBytes() < buffer.limitBytes();
  }
}
