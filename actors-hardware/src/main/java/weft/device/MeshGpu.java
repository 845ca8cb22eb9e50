package weft.device;

import java.util.function.Supplier;
import weft.event.ChunkField;
import weft.event.Event;
import weft.fault.Fault;
import weft.port.Port;
import weft.port.PortLane;
import weft.program.ProgramSource;
import weft.topology.Slice;
import weft.transport.TransportModel;

/** A GPU that also routes, as in a torus. Transit traffic has priority over its own. */
final class MeshGpu extends Gpu {
  private final MeshSwitch crossbar;
  private final Supplier<Slice> nextSlice;

  /** True from the teardown of its optical circuits until the job starts again. */
  private boolean dark;

  MeshGpu(
      TransportModel model,
      MeshSwitch crossbar,
      ProgramSource programs,
      Supplier<Slice> nextSlice) {
    super(crossbar.monitor, model, crossbar.id, crossbar.ports, crossbar.router(), programs);
    this.crossbar = crossbar;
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
      crossbar.ports[Event.port(event)].drop(Event.chunk(event), Fault.NONE);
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
    for (Port port : ports()) {
      port.lanes().forEach(lane -> crossbar.flush(port, lane));
      port.setFarEnd(slice.farEnd(id(), port.index()));
    }
    crossbar.router().join(slice);
  }

  private void lightUp() {
    dark = false;
    for (Port port : ports()) {
      port.lanes().forEach(PortLane::retrain);
      onEvent(Event.of(Event.HEALTH, port.index(), 0));
    }
  }
}
