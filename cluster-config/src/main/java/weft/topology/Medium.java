package weft.topology;

/** The network that a link belongs to. */
public enum Medium {
  /** The scale-out fabric: Ethernet or InfiniBand. */
  FABRIC,
  /** The scale-up domain inside a node. */
  NVLINK
}
