package weft.port;

/**
 * PFC on a shared buffer. An input may hold a share of the free pool. What comes beyond that goes
 * to the input's own headroom and pauses the peer.
 *
 * @param nicPsPerByte an input's share doubles with each doubling of its speed over this
 * @param headroomBytes room for what arrives while the pause is on its way
 */
public record SharedPoolFlowControl(SwitchBuffer buffer, double nicPsPerByte, long headroomBytes)
    implements FlowControl {
  /** What each input may hold even when the pool is full. */
  public static final int RESERVE_BYTES = 4096;

  /** An input resumes this far below its limit. */
  private static final int RESUME_BYTES = 3072;

  @Override
  public boolean admits(Ports ports, int ingress, int egress, int wireBytes) {
    return ports.fitsHeadroom(ingress, wireBytes, headroomBytes);
  }

  @Override
  public void onEnqueue(Ports ports, int ingress, int wireBytes) {
    if (ports.heldBytes(ingress) - ports.headroomBytes(ingress) > limitBytes(ports, ingress)) {
      ports.holdInHeadroom(ingress, wireBytes);
      ports.pausePeer(ingress, true);
    } else {
      buffer.hold(wireBytes);
    }
  }

  @Override
  public void onDequeue(Ports ports, int ingress, int wireBytes) {
    long fromHeadroom = Math.min(wireBytes, ports.headroomBytes(ingress));
    ports.holdInHeadroom(ingress, -fromHeadroom);
    buffer.hold(fromHeadroom - wireBytes);
    if (ports.pausingPeer(ingress)
        && ports.headroomBytes(ingress) == 0
        && ports.heldBytes(ingress) + RESUME_BYTES <= limitBytes(ports, ingress)) {
      ports.pausePeer(ingress, false);
    }
  }

  private long limitBytes(Ports ports, int ingress) {
    int nics = (int) Math.round(nicPsPerByte / ports.model(ingress).psPerByte());
    return RESERVE_BYTES + buffer.limitBytes(Integer.highestOneBit(Math.max(1, nics)));
  }
}
