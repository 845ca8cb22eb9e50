package weft.device;

import java.util.List;
import weft.event.ChunkField;
import weft.event.Event;
import weft.port.Port;
import weft.program.IdleProgram;
import weft.transport.TransportModel;

/** A storage server. It writes as fast as its link brings data, and acknowledges it. */
final class StorageServer extends Endpoint implements Device {
  private final LinkMonitor monitor;
  private final Port port;
  private int attempt = -1;

  StorageServer(LinkMonitor monitor, TransportModel model, int id, Port[] ports) {
    super(model, id, ports, null);
    this.monitor = monitor;
    this.port = ports[0];
  }

  @Override
  public void onEvent(long event) {
    int kind = Event.kind(event);
    if (kind == Event.HEALTH) {
      monitor.refresh(id(), port);
    } else if (kind == Event.CHUNK && port.down()) {
      port.drop(Event.chunk(event), port.fault());
    } else {
      if (Event.carriesChunk(event)
          && context.chunks().get(Event.chunk(event), ChunkField.ATTEMPT) > attempt) {
        attempt = context.chunks().getInt(Event.chunk(event), ChunkField.ATTEMPT);
        start(attempt, new IdleProgram());
      }
      onTransportEvent(event);
    }
  }

  @Override
  public List<Port> ports() {
    return List.of(port);
  }
}
