package weft.port;

/**
 * Pauses the upstream port while too much from it is waiting (IEEE 802.1Qbb).
 *
 * @param headroomBytes room for what arrives while the pause is on its way
 */
public record PriorityFlowControl(long xoffBytes, long xonBytes, long headroomBytes)
    implements FlowControl {
  @Override
  public long capacityBytes() {
    return xoffBytes + headroomBytes;
  }

  @Override
  public void onEnqueue(Port ingress) {
    if (!ingress.pausingPeer() && ingress.heldBytes() > xoffBytes) {
      ingress.pausePeer();
    }
  }

  @Override
  public void onDeparture(Port ingress, int wireBytes) {
    if (ingress.pausingPeer() && ingress.heldBytes() < xonBytes) {
      ingress.resumePeer();
    }
  }
}
