package weft.device;

import java.util.List;
import weft.event.Event;
import weft.port.Port;
import weft.program.IdleProgram;
import weft.transport.Transport;
import weft.transport.TransportModel;

/** A storage server. It writes as fast as its link brings data, and acknowledges it. */
final class StorageServer extends Endpoint implements Device {
  private final LinkMonitor monitor;
  private final Port port;

  StorageServer(LinkMonitor monitor, TransportModel model, int id, Port[] ports) {
    super(model, id, ports, null);
    this.monitor = monitor;
    this.port = ports[0];
    start(Transport.ANY_ATTEMPT, new IdleProgram());
  }

  @Override
  public void onEvent(long event) {
    int kind = Event.kind(event);
    if (kind == Event.HEALTH) {
      monitor.refresh(id(), port);
    } else if (kind == Event.CHUNK && port.down()) {
      port.drop(Event.chunk(event), port.fault());
    } else {

      onTransportEvent(event);
    }
  }

  @Override
  public List<Port> ports() {
    return List.of(port);
  }
}
