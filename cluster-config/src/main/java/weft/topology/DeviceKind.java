package weft.topology;

/** The kinds of device, by the names that users address them with. */
public enum DeviceKind {
  GPU,
  NVSWITCH,
  LEAF,
  SPINE,
  /** Every tier above the spines. */
  CORE,
  /** Where a site's long links begin. */
  GATEWAY,
  /** An optical circuit switch. */
  OCS,
  /** A server's own NIC, on the front-end network. */
  HOST,
  /** A switch of the front-end network. */
  FRONT,
  STORAGE;

  /** Whether this is a packet switch of the scale-out fabric. */
  public boolean isFabricSwitch() {
    return this == LEAF || this == SPINE || this == CORE || this == GATEWAY;
  }
}
