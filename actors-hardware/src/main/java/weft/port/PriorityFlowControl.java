package weft.port;

/**
 * Pauses the upstream lane while too much from it is waiting (IEEE 802.1Qbb).
 *
 * @param xonShare the share of the XOFF threshold below which it resumes
 * @param headroomBytes room for what arrives while the pause is on its way
 */
public record PriorityFlowControl(SwitchBuffer buffer, double xonShare, long headroomBytes)
    implements FlowControl {
  @Override
  public boolean admits(PortLane ingress, PortLane egress, int wireBytes) {
    return !ingress.pausingPeer() || ingress.bytesSincePause() + wireBytes <= headroomBytes;
  }

  @Override
  public void onEnqueue(PortLane ingress) {
    if (ingress.heldBytes() > buffer.limitBytes()) {
      ingress.pausePeer(true);
    }
  }

  @Override
  public void onDeparture(PortLane ingress, int wireBytes) {
    if (ingress.pausingPeer()
        && (ingress.heldBytes() < xonShare * buffer.limitBytes() || ingress.heldBytes() == 0)) {
      ingress.pausePeer(false);
    }
  }
}
