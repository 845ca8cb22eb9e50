package weft.device;

import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import weft.congestion.Marker;
import weft.event.Event;
import weft.event.Field;
import weft.port.FlowControl;
import weft.port.Port;
import weft.port.PortLane;
import weft.port.SwitchBuffer;
import weft.routing.Router;

/** A switch of a Clos, or an NVSwitch that has a link to every GPU of its node. */
final class PacketSwitch extends QueueingSwitch {
  private final Router router;
  private final Marker[] markers;
  private final IntFunction<Station> aggregators;

  /** Made when the first chunk comes that is addressed to the switch itself. */
  private @Nullable Station aggregator;

  private int attempt = -1;

  /**
   * {@code markers} is empty, or as long as {@code ports}. {@code aggregators} starts one for an
   * attempt at the job.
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
    super(watch, id, ports, buffer, flowControl);
    this.aggregators = aggregators;
    this.router = router;
    this.markers = markers;
  }

  @Override
  public void onEvent(long event) {
    int kind = Event.kind(event);
    if (kind == Event.CHUNK && chunks.get(Event.chunk(event), Field.VIA) != id) {
      int chunk = Event.chunk(event);
      int trafficClass = chunks.getInt(chunk, Field.CLASS);
      Port inPort = ports[Event.port(event)];
      Port outPort = ports[router.route(chunk, inPort)];
      pass(chunk, inPort, inPort.lane(trafficClass), outPort, outPort.lane(trafficClass));
      return;
    }
    if (Event.carriesChunk(event) || kind == Event.WAKE || kind == Event.TIMEOUT) {
      aggregate(event);
    } else {
      onPortEvent(event);
      if (aggregator != null) {
        aggregator.wake(Event.port(event));
      }
    }
    if (aggregator != null) {
      aggregator.pump();
    }
  }

  @Override
  void send(Port port, PortLane lane, int chunk) {
    if (markers.length > 0) {
      long before = site.tally().ecnMarks;
      markers[port.index()].mark(chunk, lane.queuedBytes());
      port.countMarks(site.tally().ecnMarks - before);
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

  private void aggregate(long event) {
    if (Event.kind(event) == Event.CHUNK && Event.port(event) != Event.PCIE_PORT) {
      Port inPort = ports[Event.port(event)];
      if (inPort.down()) {
        inPort.lose(Event.chunk(event), inPort.fault());
        return;
      }
    }
    if (Event.carriesChunk(event) && chunks.get(Event.chunk(event), Field.ATTEMPT) > attempt) {
      attempt = chunks.getInt(Event.chunk(event), Field.ATTEMPT);
      aggregator = aggregators.apply(attempt);
    }
    Objects.requireNonNull(aggregator).onOwnEvent(event);
  }
}
