package weft.device;

import java.util.List;
import weft.event.Event;
import weft.event.Field;
import weft.port.Port;
import weft.program.Idle;
import weft.transport.TransportModel;

/** A storage server. It writes as fast as its link brings data, and acknowledges it. */
final class Storage extends Station implements Device {
  private final LinkWatch watch;
  private final Port port;
  private int attempt = -1;

  Storage(LinkWatch watch, TransportModel model, int id, Port[] ports) {
    super(model, id, ports, null);
    this.watch = watch;
    this.port = ports[0];
  }

  @Override
  public void onEvent(long event) {
    int kind = Event.kind(event);
    if (kind == Event.HEALTH) {
      watch.refresh(id(), port);
    } else if (kind == Event.CHUNK && port.down()) {
      port.lose(Event.chunk(event), port.fault());
    } else {
      if (Event.carriesChunk(event)
          && site.chunks().get(Event.chunk(event), Field.ATTEMPT) > attempt) {
        attempt = site.chunks().getInt(Event.chunk(event), Field.ATTEMPT);
        start(attempt, new Idle());
      }
      onOwnEvent(event);
    }
  }

  @Override
  public List<Port> ports() {
    return List.of(port);
  }
}
