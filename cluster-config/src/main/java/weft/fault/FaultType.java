package weft.fault;

/** What can go wrong. */
public enum FaultType {
  LINK_DOWN,
  LINK_FLAP,
  LINK_DEGRADE,
  LINK_ERRORS,
  SWITCH_DOWN,
  NODE_DOWN,
  GPU_DOWN,
  GPU_SLOW,
  PAUSE_STORM,
  COOLING_DOWN,
  /** Maintenance: routes and jobs leave the target, which still carries what is on its way. */
  DRAIN;

  /** Whether traffic takes other ways while it lasts. */
  public boolean changesRoutes() {
    return cutsLinks() || this == DRAIN;
  }

  /** Whether its links carry nothing while it lasts. */
  public boolean cutsLinks() {
    return this == LINK_DOWN || this == LINK_FLAP || this == SWITCH_DOWN || killsGpus();
  }

  /** Whether its GPUs lose their state. */
  public boolean killsGpus() {
    return this == NODE_DOWN || this == GPU_DOWN;
  }

  /** Whether it scales the speed of its links. */
  public boolean slowsLinks() {
    return this == LINK_DEGRADE || this == GPU_SLOW || this == COOLING_DOWN;
  }

  boolean isOfLinks() {
    return this == LINK_DOWN || this == LINK_FLAP || this == LINK_DEGRADE || this == LINK_ERRORS;
  }
}
