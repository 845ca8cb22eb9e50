package weft.port;

/**
 * What all ports of one kind share.
 *
 * @param dataDelayPs from a chunk's head leaving until the peer acts on it
 * @param controlDelayPs the same for a pause, a credit or an acknowledgement
 * @param peerCreditBytes what the port may send before it hears from its peer
 * @param flowControl how this port holds back its peer
 */
public record PortModel(
    double psPerByte,
    long dataDelayPs,
    long controlDelayPs,
    long peerCreditBytes,
    FlowControl flowControl) {
  /** The credit towards a peer that grants none, and so never runs out. */
  public static final long UNLIMITED_CREDIT = Long.MAX_VALUE;
}
