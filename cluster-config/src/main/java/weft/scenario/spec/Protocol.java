package weft.scenario.spec;

/** NCCL's protocols, which differ in how a receiver learns that data has come. */
public enum Protocol {
  /** A flag beside every four bytes. */
  LL(0.5),
  /** A flag in every 128 bytes. */
  LL128(120.0 / 128),
  /** A memory fence after every slice. */
  SIMPLE(1);

  private final double payloadShare;

  Protocol(double payloadShare) {
    this.payloadShare = payloadShare;
  }

  /** The share of what it sends that is not flags. */
  public double payloadShare() {
    return payloadShare;
  }
}
