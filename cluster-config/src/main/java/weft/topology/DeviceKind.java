package weft.topology;

/** The kinds of device, by the names that users address them with. */
public enum DeviceKind {
  GPU,
  NVSWITCH,
  LEAF,
  SPINE,
  /** Every tier above the spines. */
  CORE;

  /** Whether this is a packet switch of the scale-out fabric. */
  public boolean isFabricSwitch() {
    return this != GPU && this != NVSWITCH;
  }
}
