package weft.device;

import java.util.function.Supplier;
import weft.event.ChunkField;
import weft.event.Event;
import weft.fault.Fault;
import weft.port.Ports;
import weft.program.ProgramSource;
import weft.topology.Slice;
import weft.transport.TransportModel;

/** A GPU that also routes, as in a torus. Transit traffic has priority over its own. */
final class MeshGpu extends Gpu {
  private final MeshSwitch crossbar;
  private final Ports ports;
  private final Supplier<Slice> nextSlice;

  /** True from the teardown of its optical circuits until the job starts again. */
  private boolean dark;

  MeshGpu(
      TransportModel model,
      MeshSwitch crossbar,
      ProgramSource programs,
      Supplier<Slice> nextSlice) {
    super(crossbar.monitor, model, crossbar.id, crossbar.own, crossbar.router(), programs);
    this.crossbar = crossbar;
    this.ports = crossbar.ports;
    this.nextSlice = nextSlice;
  }

  @Override
  public void onEvent(long event) {
    int kind = Event.kind(event);
    if (kind == Event.REWIRE) {
      goDark(nextSlice.get());
    } else if (!isForCrossbar(event)) {
      if (kind == Event.START && dark) {
        lightUp();
      }
      super.onEvent(event);
    } else if (kind == Event.CHUNK && dark) {
      ports.drop(crossbar.port(Event.port(event)), Event.chunk(event), Fault.NONE);
    } else {
      crossbar.onEvent(event);
      if (kind == Event.HEALTH) {
        reroute();
        super.onEvent(event);
      } else {
        sendReady();
      }
    }
  }

  private boolean isForCrossbar(long event) {
    return switch (Event.kind(event)) {
      case Event.CHUNK -> context.chunks().get(Event.chunk(event), ChunkField.VIA) != id();
      case Event.CREDIT, Event.PAUSE, Event.RESUME, Event.PORT_FREE, Event.HEALTH ->
          crossbar.router().has(Event.port(event));
      default -> false;
    };
  }

  private void goDark(Slice slice) {
    dark = true;
    halt();
    for (int port : ports().plugged().toArray()) {
      ports.lanes(port).forEach(lane -> crossbar.flush(port, lane));
      ports.setFarEnd(port, slice.farEnd(id(), ports.index(port)));
    }
    crossbar.router().join(slice);
  }

  private void lightUp() {
    dark = false;
    for (int port : ports().plugged().toArray()) {
      ports.lanes(port).forEach(ports::retrain);
      onEvent(Event.of(Event.HEALTH, ports.index(port), 0));
    }
  }
}
