package weft.device;

import weft.event.Event;
import weft.event.Site;
import weft.fault.Health;
import weft.fault.LinkState;
import weft.port.Port;
import weft.units.Time;

/**
 * Brings the faults of a device's links to its ports: at once physically, and later as something
 * known.
 *
 * @param repairPs until a switch takes a dead link out of its routes
 */
record LinkWatch(Site site, Health health, long seed, long repairPs) {
  /** Updates a port, and has the device woken when its link next changes. */
  LinkState refresh(int device, Port port) {
    long nowPs = site.nowPs();
    LinkState state = health.state(device, port.index(), nowPs);
    port.setState(state, seed);
    long noticedPs = health.nextChangePs(device, port.index(), nowPs - repairPs);
    long nextPs =
        Math.min(
            health.nextChangePs(device, port.index(), nowPs),
            noticedPs == Time.NEVER_PS ? noticedPs : noticedPs + repairPs);
    if (nextPs != Time.NEVER_PS) {
      site.schedule(nextPs, device, Event.of(Event.HEALTH, port.index(), 0));
    }
    return state;
  }

  /** Whether a switch has taken the port out of its routes. */
  boolean knownDown(int device, Port port) {
    return health.down(device, port.index(), site.nowPs() - repairPs);
  }
}
