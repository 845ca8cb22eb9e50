package weft.device;

import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.ShardContext;
import weft.port.DevicePorts;
import weft.port.FlowControl;
import weft.port.Ports;

/**
 * What every cut-through switch does. Chunks wait at their output, and are charged to the input
 * they came by. When an input is held back, so is everything behind it, whatever its destination:
 * that is head-of-line blocking.
 */
abstract class QueueingSwitch implements Device {
  final ShardContext context;
  final ChunkPool chunks;
  final int id;
  final Ports ports;
  final DevicePorts own;
  private final int firstPort;
  final FlowControl flowControl;
  final LinkMonitor monitor;

  /** No route leads to a port that is not plugged in. */
  QueueingSwitch(LinkMonitor monitor, int id, DevicePorts own, FlowControl flowControl) {
    this.context = monitor.context();
    this.chunks = context.chunks();
    this.monitor = monitor;
    this.id = id;
    this.ports = own.all();
    this.own = own;
    this.firstPort = own.first();

    this.flowControl = flowControl;
  }

  /** Puts a chunk on the wire. */
  void send(int lane, int chunk) {
    ports.transmit(lane, chunk);
  }

  /** Called when a port's backlog has changed. */
  void onChange(int port) {
    // Only adaptive routing depends on the backlog.
  }

  abstract void setKnownDown(int port, boolean down);

  @Override
  public final DevicePorts ports() {
    return own;
  }

  /** The port that has a number at this switch. */
  final int port(int index) {
    return ports.at(firstPort, index);
  }

  /** Sends, queues or drops a chunk that has been routed. */
  final void pass(int chunk, int ingress, int egress) {
    int outPort = ports.portOf(egress);
    int wireBytes = chunks.getInt(chunk, ChunkField.WIRE_BYTES);
    if (ports.down(ingress) || ports.discarding(egress)) {
      flowControl.onDeparture(ports, ingress, wireBytes);
      int culprit = ports.down(ingress) ? ports.portOf(ingress) : outPort;
      ports.drop(culprit, chunk, ports.fault(culprit));
    } else if (ports.idleFor(egress)) {
      flowControl.onDeparture(ports, ingress, wireBytes);
      send(egress, chunk);
      onChange(outPort);
    } else if (flowControl.admits(ports, ingress, egress, wireBytes)) {
      ports.enqueue(egress, chunk, ingress);
      flowControl.onEnqueue(ports, ingress, wireBytes);
      drain(outPort);
    } else {
      flowControl.onDeparture(ports, ingress, wireBytes);
      flowControl.onOverflow(ports, ingress, egress, chunk);
    }
  }

  final void onPortEvent(long event) {
    int kind = Event.kind(event);
    int port = port(Event.port(event));
    if (kind == Event.HEALTH) {
      monitor.refresh(id, port);
      setKnownDown(port, monitor.knownDown(id, port));
    } else {
      ports.onControl(port, event);
    }
    if (kind == Event.HEALTH || kind == Event.PFC_WATCHDOG) {
      ports
          .lanes(port)
          .filter(lane -> ports.down(port) || ports.discarding(lane))
          .forEach(lane -> flush(port, lane));
    }
    drain(port);
  }

  final void flush(int port, int lane) {
    while (ports.hasQueue(lane)) {
      ports.drop(port, dequeue(lane), ports.fault(port));
    }
  }

  private void drain(int port) {
    for (int lane = ports.nextToSend(port);
        lane != Ports.NONE && ports.claimWire(port);
        lane = ports.nextToSend(port)) {
      send(lane, dequeue(lane));
    }
    onChange(port);
  }

  private int dequeue(int egress) {
    int chunk = ports.queueHead(egress);
    int inPort = chunks.getInt(chunk, ChunkField.INGRESS);
    if (inPort == Ports.FROM_MEMORY) {
      ports.dequeue(egress, Ports.NONE);
      return chunk;
    }
    int wireBytes = chunks.getInt(chunk, ChunkField.WIRE_BYTES);
    int ingress = ports.lane(port(inPort), chunks.getInt(chunk, ChunkField.INGRESS_LANE));
    ports.dequeue(egress, ingress);
    flowControl.onDequeue(ports, ingress, wireBytes);
    flowControl.onDeparture(ports, ingress, wireBytes);
    return chunk;
  }
}
