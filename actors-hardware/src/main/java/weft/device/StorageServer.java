package weft.device;

import weft.event.Event;
import weft.port.DevicePorts;
import weft.port.Ports;
import weft.program.IdleProgram;
import weft.transport.Transport;
import weft.transport.TransportModel;

/** A storage server. It writes as fast as its link brings data, and acknowledges it. */
final class StorageServer extends Endpoint implements Device {
  private final LinkMonitor monitor;
  private final DevicePorts own;

  StorageServer(LinkMonitor monitor, TransportModel model, int id, DevicePorts own) {
    super(model, id, own, null);
    this.monitor = monitor;
    this.own = own;
    start(Transport.ANY_ATTEMPT, new IdleProgram());
  }

  @Override
  public void onEvent(long event) {
    int kind = Event.kind(event);
    Ports ports = own.all();
    int port = own.first();
    if (kind == Event.HEALTH) {
      monitor.refresh(id(), port);
    } else if (kind == Event.CHUNK && ports.down(port)) {
      ports.drop(port, Event.chunk(event), ports.fault(port));
    } else {

      onTransportEvent(event);
    }
  }

  @Override
  public DevicePorts ports() {
    return own;
  }
}
