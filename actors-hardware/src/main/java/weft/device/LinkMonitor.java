package weft.device;

import weft.event.BusyMeter;
import weft.event.ShardContext;
import weft.fault.HealthTimeline;
import weft.fault.LinkState;
import weft.port.Ports;

/**
 * Applies faults to a device's ports. A link changes at once, and routing notices after a delay. An
 * optical circuit has the faults of both its fibres.
 *
 * @param repairPs until a switch takes a dead link out of its routes
 */
record LinkMonitor(
    ShardContext context,
    Ports ports,
    HealthTimeline health,
    long seed,
    long repairPs,
    BusyMeter computeMeter) {
  /** Gives a port the state that its link has now. */
  LinkState refresh(int device, int port) {
    LinkState state = stateAt(device, port, context.nowPs());
    ports.setState(port, state, seed);
    return state;
  }

  /** Whether a switch has taken the port out of its routes. */
  boolean knownDown(int device, int port) {
    return stateAt(device, port, context.nowPs() - repairPs).down();
  }

  private LinkState stateAt(int device, int port, long ps) {
    LinkState own = health.state(device, ports.index(port), ps);
    return ports.farDevice(port) == ports.peer(port)
        ? own
        : own.then(health.state(ports.farDevice(port), ports.farPort(port), ps));
  }
}
