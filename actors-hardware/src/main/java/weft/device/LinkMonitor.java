package weft.device;

import weft.event.BusyMeter;
import weft.event.ShardContext;
import weft.fault.HealthTimeline;
import weft.fault.LinkState;
import weft.port.Port;

/**
 * Applies faults to a device's ports. A link changes at once, and routing notices after a delay. An
 * optical circuit has the faults of both its fibres.
 *
 * @param repairPs until a switch takes a dead link out of its routes
 */
record LinkMonitor(
    ShardContext context, HealthTimeline health, long seed, long repairPs, BusyMeter computeMeter) {
  /** Gives a port the state that its link has now. */
  LinkState refresh(int device, Port port) {
    LinkState state = stateAt(device, port, context.nowPs());
    port.setState(state, seed);
    return state;
  }

  /** Whether a switch has taken the port out of its routes. */
  boolean knownDown(int device, Port port) {
    return stateAt(device, port, context.nowPs() - repairPs).down();
  }

  private LinkState stateAt(int device, Port port, long ps) {
    LinkState own = health.state(device, port.index(), ps);
    return port.farDevice() == port.peer()
        ? own
        : own.then(health.state(port.farDevice(), port.farPort(), ps));
  }
}
