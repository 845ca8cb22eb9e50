package weft.device;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.stream.IntStream;
import weft.event.BusyMeter;
import weft.event.ShardContext;
import weft.fault.HealthTimeline;
import weft.fault.LinkState;
import weft.port.DevicePorts;
import weft.port.Ports;
import weft.topology.Link;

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

  /**
   * Gives a switch's uplinks the partners that optical switches join them to at a time. Returns the
   * ports that have a new one.
   */
  @CanIgnoreReturnValue
  int[] followCircuits(int device, DevicePorts own, long ps) {
    IntStream.Builder changed = IntStream.builder();
    health
        .circuits()
        .ifPresent(
            circuits ->
                own.plugged()
                    .filter(port -> circuits.tier().isUplink(device, ports.index(port)))
                    .forEach(
                        port -> {
                          Link far = circuits.litAt(device, ports.index(port), ps);
                          if (ports.farDevice(port)
                              != (far == null ? ports.peer(port) : far.peer())) {
                            ports.setFarEnd(port, far);
                            ports.lanes(port).forEach(ports::retrain);
                            changed.add(port);
                          }
                        }));
    return changed.build().toArray();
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
