package weft.device;

import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import weft.congestion.CongestionMarker;
import weft.event.ChunkField;
import weft.event.Event;
import weft.event.ReadAhead;
import weft.fault.Fault;
import weft.port.FlowControl;
import weft.port.Port;
import weft.port.PortLane;
import weft.routing.Router;

/** A switch of a Clos, or an NVSwitch that has a link to every GPU of its node. */
final class PacketSwitch extends QueueingSwitch {
  private final Router router;
  private final CongestionMarker[] markers;
  private final IntFunction<Endpoint> aggregators;

  /**
   * The switch's own endpoint, for in-network reduction. It is made when the first chunk is
   * addressed to the switch.
   */
  private @Nullable Endpoint aggregator;

  private int attempt = -1;

  /**
   * {@code markers} is empty, or as long as {@code ports}. {@code aggregators} makes the switch's
   * endpoint for an attempt at the job.
   */
  PacketSwitch(
      LinkMonitor monitor,
      int id,
      Port[] ports,
      Router router,
      FlowControl flowControl,
      CongestionMarker[] markers,
      IntFunction<Endpoint> aggregators) {
    super(monitor, id, ports, flowControl);
    this.aggregators = aggregators;
    this.router = router;
    this.markers = markers;
  }

  @Override
  public void onEvent(long event) {
    int kind = Event.kind(event);
    if (kind == Event.CHUNK && chunks.get(Event.chunk(event), ChunkField.VIA) != id) {
      int chunk = Event.chunk(event);
      int trafficClass = chunks.getInt(chunk, ChunkField.CLASS);
      Port inPort = ports[Event.port(event)];
      Port outPort = ports[router.route(chunk, inPort)];
      if (chunks.has(chunk, ChunkField.AHEAD)) {
        passAhead(chunk, inPort, outPort);
      } else {
        pass(chunk, inPort, inPort.lane(trafficClass), outPort, outPort.lane(trafficClass));
      }
      return;
    }
    if (Event.carriesChunk(event) || Event.isEndpointTimer(event)) {
      aggregate(event);
    } else {
      onPortEvent(event);
      if (aggregator != null) {
        aggregator.wake(Event.port(event));
      }
    }
    if (aggregator != null) {
      aggregator.sendReady();
    }
  }

  @Override
  public void readAhead(int depth, long event) {
    int kind = Event.kind(event);
    if (depth == 0) {
      ReadAhead.touch(id);
      ReadAhead.touch(aggregator);
      return;
    }
    if (kind == Event.PORT_FREE || (kind == Event.CHUNK && Event.port(event) != Event.PCIE_PORT)) {
      ports[Event.port(event)].readAhead(depth - 1);
    }
    if (aggregator != null) {
      aggregator.readAhead(depth - 1, event);
    } else {
      router.readAhead(depth - 1, Event.port(event));
    }
  }

  @Override
  void send(Port port, PortLane lane, int chunk) {
    if (markers.length > 0 && !chunks.has(chunk, ChunkField.ANSWER)) {
      markers[port.index()].mark(chunk, lane.queuedBytes());
    }
    port.transmit(lane, chunk);
  }

  @Override
  void onChange(Port port) {
    router.onChange(port);
  }

  @Override
  void setKnownDown(Port port, boolean down) {
    router.setKnownDown(port.index(), down);
  }

  private void passAhead(int chunk, Port inPort, Port outPort) {
    if (inPort.down()) {
      inPort.drop(chunk, inPort.fault());
    } else if (flowControl.admitsAhead(outPort)) {
      outPort.transmitAhead(chunk);
    } else {
      outPort.drop(chunk, Fault.NONE);
    }
  }

  private void aggregate(long event) {
    if (Event.kind(event) == Event.CHUNK && Event.port(event) != Event.PCIE_PORT) {
      Port inPort = ports[Event.port(event)];
      if (inPort.down()) {
        inPort.drop(Event.chunk(event), inPort.fault());
        return;
      }
    }
    if (Event.carriesChunk(event) && chunks.get(Event.chunk(event), ChunkField.ATTEMPT) > attempt) {
      attempt = chunks.getInt(Event.chunk(event), ChunkField.ATTEMPT);
      aggregator = aggregators.apply(attempt);
    }
    Objects.requireNonNull(aggregator).onTransportEvent(event);
  }
}
