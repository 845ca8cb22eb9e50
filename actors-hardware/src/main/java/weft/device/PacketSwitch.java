package weft.device;

import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import weft.congestion.CongestionMarker;
import weft.event.ChunkField;
import weft.event.Event;
import weft.fault.Fault;
import weft.port.DevicePorts;
import weft.port.FlowControl;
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
   * {@code markers} is empty, or has one for each port. {@code aggregators} makes the switch's
   * endpoint for an attempt at the job.
   */
  PacketSwitch(
      LinkMonitor monitor,
      int id,
      DevicePorts own,
      Router router,
      FlowControl flowControl,
      CongestionMarker[] markers,
      IntFunction<Endpoint> aggregators) {
    super(monitor, id, own, flowControl);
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
      int inPort = port(Event.port(event));
      int outPort = port(router.route(chunk, inPort));
      if (chunks.has(chunk, ChunkField.AHEAD)) {
        passAhead(chunk, inPort, outPort);
      } else {
        pass(chunk, ports.lane(inPort, trafficClass), ports.lane(outPort, trafficClass));
      }
      return;
    }
    if (kind == Event.REWIRE) {
      for (int port : monitor.followCircuits(id, own, context.nowPs())) {
        onPortEvent(Event.of(Event.HEALTH, ports.index(port), 0));
      }
    } else if (Event.carriesChunk(event) || Event.isEndpointTimer(event)) {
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
  void send(int lane, int chunk) {
    if (markers.length > 0 && !chunks.has(chunk, ChunkField.ANSWER)) {
      markers[ports.index(lane)].mark(chunk, ports.queuedBytes(lane));
    }
    ports.transmit(lane, chunk);
  }

  @Override
  void onChange(int port) {
    router.onChange(port);
  }

  @Override
  void setKnownDown(int port, boolean down) {
    router.setKnownDown(ports.index(port), down);
  }

  private void passAhead(int chunk, int inPort, int outPort) {
    if (ports.down(inPort)) {
      ports.drop(inPort, chunk, ports.fault(inPort));
    } else if (flowControl.admitsAhead(ports, outPort)) {
      ports.transmitAhead(outPort, chunk);
    } else {
      ports.drop(outPort, chunk, Fault.NONE);
    }
  }

  private void aggregate(long event) {
    if (Event.kind(event) == Event.CHUNK && Event.port(event) != Event.PCIE_PORT) {
      int inPort = port(Event.port(event));
      if (ports.down(inPort)) {
        ports.drop(inPort, Event.chunk(event), ports.fault(inPort));
        return;
      }
    }
    if (Event.carriesChunk(event) && chunks.get(Event.chunk(event), ChunkField.ATTEMPT) > attempt) {
      attempt = chunks.getInt(Event.chunk(event), ChunkField.ATTEMPT);
      aggregator = aggregators.apply(attempt);
    }
    Objects.requireNonNull(aggregator).onTransportEvent(event);
  }

  @Override
  public void readAhead(int depth, long event) {
    if (aggregator != null) {
      aggregator.readAhead(depth - 1, event);
    }
  }
}
