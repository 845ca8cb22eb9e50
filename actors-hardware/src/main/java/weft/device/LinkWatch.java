package weft.device;

import weft.event.Meter;
import weft.event.Site;
import weft.fault.Health;
import weft.fault.LinkState;
import weft.port.Port;

/**
 * Brings the faults of a device's links to its ports: at once physically, and later as something
 * known. A circuit has the faults of both its fibres.
 *
 * @param repairPs until a switch takes a dead link out of its routes
 */
record LinkWatch(Site site, Health health, long seed, long repairPs, Meter computeMeter) {
  /** Gives a port the state that its link has now. */
  LinkState refresh(int device, Port port) {
    LinkState state = stateAt(device, port, site.nowPs());
    port.setState(state, seed);
    return state;
  }

  /** Whether a switch has taken the port out of its routes. */
  boolean knownDown(int device, Port port) {
    return stateAt(device, port, site.nowPs() - repairPs).down();
  }

  private LinkState stateAt(int device, Port port, long ps) {
    LinkState own = health.state(device, port.index(), ps);
    return port.farDevice() == port.peer()
        ? own
        : own.then(health.state(port.farDevice(), port.farPort(), ps));
  }
}
