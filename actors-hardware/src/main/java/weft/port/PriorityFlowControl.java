package weft.port;

/**
 * Pauses the upstream lane while too much from it is waiting (IEEE 802.1Qbb), with fixed
 * thresholds.
 *
 * @param headroomBytes room for what arrives while the pause is on its way
 */
public record PriorityFlowControl(long xoffBytes, double xonBytes, long headroomBytes)
    implements FlowControl {
  @Override
  public boolean admits(Ports ports, int ingress, int egress, int wireBytes) {
    return ports.fitsHeadroom(ingress, wireBytes, headroomBytes);
  }

  @Override
  public void onEnqueue(Ports ports, int ingress, int wireBytes) {
    if (ports.heldBytes(ingress) > xoffBytes) {
      ports.pausePeer(ingress, true);
    }
  }

  @Override
  public void onDeparture(Ports ports, int ingress, int wireBytes) {
    if (ports.pausingPeer(ingress) && ports.heldBytes(ingress) < xonBytes) {
      ports.pausePeer(ingress, false);
    }
  }
}
