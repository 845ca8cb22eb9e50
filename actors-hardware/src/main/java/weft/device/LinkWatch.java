package weft.device;

import weft.event.Site;
import weft.fault.Health;
import weft.fault.LinkState;
import weft.port.Port;

/**
 * Brings the faults of a device's links to its ports: at once physically, and later as something
 * known.
 *
 * @param repairPs until a switch takes a dead link out of its routes
 */
record LinkWatch(Site site, Health health, long seed, long repairPs) {
  /** Gives a port the state that its link has now. */
  LinkState refresh(int device, Port port) {
    LinkState state = health.state(device, port.index(), site.nowPs());
    port.setState(state, seed);
    return state;
  }

  /** Whether a switch has taken the port out of its routes. */
  boolean knownDown(int device, Port port) {
    return health.down(device, port.index(), site.nowPs() - repairPs);
  }
}
