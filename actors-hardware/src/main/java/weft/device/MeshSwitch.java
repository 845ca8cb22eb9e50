package weft.device;

import weft.event.ChunkField;
import weft.event.Event;
import weft.port.DevicePorts;
import weft.port.FlowControl;
import weft.port.Ports;
import weft.routing.MeshRouter;

/** An NVSwitch of a routed domain, or the router inside a GPU that forwards. */
final class MeshSwitch extends QueueingSwitch {
  private final MeshRouter router;
  private final boolean datelines;

  MeshSwitch(
      LinkMonitor monitor,
      int id,
      DevicePorts own,
      FlowControl flowControl,
      MeshRouter router,
      boolean datelines) {
    super(monitor, id, own, flowControl);
    this.router = router;
    this.datelines = datelines;
  }

  @Override
  public void onEvent(long event) {
    if (Event.kind(event) == Event.CHUNK) {
      forward(Event.chunk(event), port(Event.port(event)));
    } else {
      onPortEvent(event);
    }
  }

  MeshRouter router() {
    return router;
  }

  @Override
  void setKnownDown(int port, boolean down) {
    router.setKnownDown(port, down);
  }

  private void forward(int chunk, int in) {
    int ingress = ports.lane(in, chunks.getInt(chunk, ChunkField.CLASS));
    int out = router.route(chunk, in);
    if (out == Ports.NONE) {
      flowControl.onDeparture(ports, ingress, chunks.getInt(chunk, ChunkField.WIRE_BYTES));
      ports.drop(in, chunk, router.faultTowards(chunks.getInt(chunk, ChunkField.VIA)));
      return;
    }
    int lane =
        datelines ? router.laneAfter(ports.laneIndex(ingress), in, out) : ports.laneIndex(ingress);
    if (lane < 0 && id < context.gpus() && !ports.down(in)) {
      // A detour has no deadlock-free lane left. The chunk waits in the GPU's memory, where it
      // blocks no input.
      flowControl.onDeparture(ports, ingress, chunks.getInt(chunk, ChunkField.WIRE_BYTES));
      ports.sendFromMemory(out, chunk);
      return;
    }
    int egress = ports.lane(out, Math.max(0, lane));
    chunks.set(chunk, ChunkField.CLASS, ports.laneIndex(egress));
    pass(chunk, ingress, egress);
  }
}
