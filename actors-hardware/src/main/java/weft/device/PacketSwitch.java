package weft.device;

import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.congestion.Marker;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Field;
import weft.event.Site;
import weft.fault.Fault;
import weft.port.FlowControl;
import weft.port.Port;
import weft.port.PortLane;
import weft.port.SwitchBuffer;
import weft.routing.Router;

/**
 * A cut-through switch of the fabric, or an NVSwitch. Chunks wait at their output, and are charged
 * to the input they came by. When an input is held back, so is everything behind it, whatever its
 * destination: that is head-of-line blocking.
 */
final class PacketSwitch implements Device {
  private final Site site;
  private final ChunkPool chunks;
  private final int id;
  private final Port[] ports;
  private final Router router;
  private final SwitchBuffer buffer;
  private final FlowControl flowControl;
  private final Marker[] markers;
  private final LinkWatch watch;
  private final IntFunction<Station> aggregators;

  /** Made when the first chunk comes that is addressed to the switch itself. */
  private @Nullable Station aggregator;

  /**
   * {@code ports} is indexed by port number, and no route leads to an unplugged one. {@code
   * markers} is empty, or as long. {@code aggregators} starts one for an attempt at the job.
   */
  PacketSwitch(
      LinkWatch watch,
      int id,
      Port[] ports,
      Router router,
      SwitchBuffer buffer,
      FlowControl flowControl,
      Marker[] markers,
      IntFunction<Station> aggregators) {
    this.aggregators = aggregators;
    this.site = watch.site();
    this.chunks = site.chunks();
    this.watch = watch;
    this.id = id;
    this.ports = ports;
    this.router = router;
    this.buffer = buffer;
    this.flowControl = flowControl;
    this.markers = markers;
  }

  @Override
  public void onEvent(long event) {
    int kind = Event.kind(event);
    if (kind == Event.CHUNK && chunks.get(Event.chunk(event), Field.VIA) != id) {
      forward(Event.chunk(event), ports[Event.port(event)]);
      return;
    }
    if (Event.carriesChunk(event) || kind == Event.WAKE || kind == Event.TIMEOUT) {
      aggregate(event);
    } else {
      onPortEvent(event, ports[Event.port(event)]);
    }
    if (aggregator != null) {
      aggregator.pump();
    }
  }

  private void aggregate(long event) {
    if (Event.kind(event) == Event.CHUNK && Event.port(event) != Event.PCIE_PORT) {
      Port inPort = ports[Event.port(event)];
      int chunk = Event.chunk(event);

      if (inPort.down()) {
        inPort.lose(chunk, inPort.fault());
        return;
      }
    }
    if (aggregator == null) {
      aggregator = aggregators.apply(chunks.getInt(Event.chunk(event), Field.ATTEMPT));
    }
    aggregator.onOwnEvent(event);
  }

  private void onPortEvent(long event, Port port) {
    int kind = Event.kind(event);
    if (kind == Event.HEALTH) {
      watch.refresh(id, port);
      router.setKnownDown(port.index(), watch.knownDown(id, port));
    } else {
      port.onControl(event);
    }
    if (kind == Event.HEALTH || kind == Event.PFC_WATCHDOG) {
      port.lanes().stream()
          .filter(lane -> port.down() || lane.discarding())
          .forEach(lane -> flush(port, lane));
    }
    drain(port);
  }

  @Override
  public List<Port> ports() {
    return Stream.of(ports).filter(Objects::nonNull).toList();
  }

  private void forward(int chunk, Port inPort) {
    int trafficClass = chunks.getInt(chunk, Field.CLASS);
    int wireBytes = chunks.getInt(chunk, Field.WIRE_BYTES);
    Port outPort = ports[router.route(chunk, inPort)];
    PortLane ingress = inPort.lane(trafficClass);
    PortLane egress = outPort.lane(trafficClass);
    if (inPort.down() || egress.discarding()) {
      flowControl.onDeparture(ingress, wireBytes);
      Port culprit = inPort.down() ? inPort : outPort;
      culprit.lose(chunk, culprit.fault());
    } else if (outPort.idleFor(egress)) {
      flowControl.onDeparture(ingress, wireBytes);
      send(outPort, egress, chunk);
      router.onChange(outPort);
    } else if (flowControl.admits(ingress, egress, wireBytes)) {
      egress.enqueue(chunks, chunk, ingress);
      buffer.hold(wireBytes);
      flowControl.onEnqueue(ingress);
      drain(outPort);
    } else {
      flowControl.onDeparture(ingress, wireBytes);
      outPort.lose(chunk, outPort.down() ? outPort.fault() : Fault.NONE);
    }
  }

  private void drain(Port port) {
    for (PortLane lane = port.nextToSend();
        lane != null && port.claimWire();
        lane = port.nextToSend()) {
      send(port, lane, dequeue(lane));
    }
    router.onChange(port);
  }

  private void flush(Port port, PortLane lane) {
    while (lane.hasQueue()) {
      port.lose(dequeue(lane), port.fault());
    }
  }

  private int dequeue(PortLane egress) {
    int chunk = egress.queueHead();
    int wireBytes = chunks.getInt(chunk, Field.WIRE_BYTES);
    PortLane ingress = ports[chunks.getInt(chunk, Field.INGRESS)].lane(egress.index());
    egress.dequeue(chunks, ingress);
    buffer.hold(-wireBytes);
    flowControl.onDeparture(ingress, wireBytes);
    return chunk;
  }

  private void send(Port port, PortLane lane, int chunk) {
    if (markers.length > 0) {
      long before = site.tally().ecnMarks;
      markers[port.index()].mark(chunk, lane.queuedBytes());
      port.countMarks(site.tally().ecnMarks - before);
    }
    port.transmit(lane, chunk);
  }
}
