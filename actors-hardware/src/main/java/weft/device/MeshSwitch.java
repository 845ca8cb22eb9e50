package weft.device;

import weft.event.Event;
import weft.event.Field;
import weft.port.FlowControl;
import weft.port.Port;
import weft.port.PortLane;
import weft.port.SwitchBuffer;
import weft.routing.MeshRouter;

/** An NVSwitch of a routed domain, or the router inside a GPU that forwards. */
final class MeshSwitch extends QueueingSwitch {
  private final MeshRouter router;
  private final boolean datelines;

  MeshSwitch(
      LinkWatch watch,
      int id,
      Port[] ports,
      SwitchBuffer buffer,
      FlowControl flowControl,
      MeshRouter router,
      boolean datelines) {
    super(watch, id, ports, buffer, flowControl);
    this.router = router;
    this.datelines = datelines;
  }

  @Override
  public void onEvent(long event) {
    if (Event.kind(event) == Event.CHUNK) {
      forward(Event.chunk(event), ports[Event.port(event)]);
    } else {
      onPortEvent(event);
    }
  }

  MeshRouter router() {
    return router;
  }

  @Override
  void setKnownDown(Port port, boolean down) {
    router.setKnownDown(port, down);
  }

  private void forward(int chunk, Port in) {
    PortLane ingress = in.lane(chunks.getInt(chunk, Field.CLASS));
    Port out = router.route(chunk, in);
    if (out == null) {
      flowControl.onDeparture(ingress, chunks.getInt(chunk, Field.WIRE_BYTES));
      in.lose(chunk, router.blame(chunks.getInt(chunk, Field.VIA)));
      return;
    }
    int lane = datelines ? router.laneAfter(ingress.index(), in, out) : ingress.index();
    if (lane < 0 && id < site.gpus() && !in.down()) {
      // Only a detour comes to this. In the GPU's memory the chunk holds up nobody.
      flowControl.onDeparture(ingress, chunks.getInt(chunk, Field.WIRE_BYTES));
      out.sendFromMemory(chunk);
      return;
    }
    PortLane egress = out.lane(Math.max(0, lane));
    chunks.set(chunk, Field.CLASS, egress.index());
    pass(chunk, in, ingress, out, egress);
  }
}
