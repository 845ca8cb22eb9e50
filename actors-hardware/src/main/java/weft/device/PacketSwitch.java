package weft.device;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Tally;
import weft.port.Port;
import weft.routing.Ecmp;

/**
 * A cut-through switch of the fabric, or an NVSwitch. Chunks wait at their output, and are charged
 * to the input they came by. When an input is held back, so is everything behind it, whatever its
 * destination: that is head-of-line blocking.
 */
public final class PacketSwitch implements Device {
  private final ChunkPool chunks;
  private final Tally tally;
  private final Port[] ports;
  private final Ecmp routing;

  /** {@code ports} is indexed by port number; no route leads to an unplugged one. */
  public PacketSwitch(ChunkPool chunks, Tally tally, Port[] ports, Ecmp routing) {
    this.chunks = chunks;
    this.tally = tally;
    this.ports = ports;
    this.routing = routing;
  }

  @Override
  public void onEvent(long event) {
    Port port = ports[Event.port(event)];
    if (Event.kind(event) == Event.CHUNK) {
      forward(Event.chunk(event), port);
    } else {
      port.onControl(event);
      drain(port);
    }
  }

  @Override
  public List<Port> ports() {
    return Stream.of(ports).filter(Objects::nonNull).toList();
  }

  private void forward(int chunk, Port ingress) {
    Port egress = ports[routing.port(chunks.dst(chunk), chunks.flowLabel(chunk))];
    if (!egress.hasQueue() && egress.ready()) {
      ingress.onDeparture(chunks.wireBytes(chunk));
      egress.transmit(chunk);
    } else if (egress.enqueue(chunk, ingress)) {
      egress.wakeWhenFree();
    } else {
      tally.droppedBytes += chunks.bytes(chunk);
      chunks.free(chunk);
    }
  }

  private void drain(Port egress) {
    while (egress.hasQueue() && egress.ready()) {
      egress.transmit(egress.dequeue(ports));
    }
    if (egress.hasQueue()) {
      egress.wakeWhenFree();
    }
  }
}
