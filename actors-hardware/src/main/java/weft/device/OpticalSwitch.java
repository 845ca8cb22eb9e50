package weft.device;

import java.util.Arrays;
import java.util.function.LongFunction;
import weft.event.Event;
import weft.event.ShardContext;
import weft.fault.Fault;
import weft.port.DevicePorts;

/**
 * An optical circuit switch. It has no buffer and reads nothing: mirrors steer each port's light to
 * one other port. Light is lost where there is no circuit, and while its mirrors move.
 */
final class OpticalSwitch implements Device {
  private final ShardContext context;
  private final DevicePorts own;
  private final long mirrorPs;
  private final LongFunction<int[]> wanted;
  private final long[] litAtPs;
  private int[] circuits;

  /** {@code wanted} gives, for each port, the one to join it to at a time; negative for none. */
  OpticalSwitch(ShardContext context, DevicePorts own, long mirrorPs, LongFunction<int[]> wanted) {
    this.context = context;
    this.own = own;
    this.mirrorPs = mirrorPs;
    this.wanted = wanted;
    this.litAtPs = new long[own.count()];
    this.circuits = wanted.apply(-1);
  }

  @Override
  public void onEvent(long event) {
    int in = Event.port(event);
    switch (Event.kind(event)) {
      case Event.CHUNK -> {
        if (circuits[in] < 0 || context.nowPs() < litAtPs[in]) {
          own.all().drop(own.at(in), Event.chunk(event), Fault.NONE);
        } else {
          own.all().transmit(own.at(circuits[in]), Event.chunk(event));
        }
      }
      case Event.HEALTH -> {
        // The chip across the circuit sees the light fade, or come back.
        if (circuits[in] >= 0) {
          own.all().wakePeer(own.at(circuits[in]), context.nowPs() + context.signalDelayPs());
        }
      }
      case Event.REWIRE -> {
        int[] before = circuits;
        circuits = wanted.apply(context.nowPs());
        Arrays.setAll(
            litAtPs,
            port -> circuits[port] == before[port] ? litAtPs[port] : context.nowPs() + mirrorPs);
      }
      default -> {
        // A chip that is in no circuit sends its pauses here, and they are ignored.
      }
    }
  }

  @Override
  public DevicePorts ports() {
    return own;
  }
}
