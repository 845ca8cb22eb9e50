package weft.device;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Hash;
import weft.event.Tally;
import weft.event.Timeline;
import weft.port.Port;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.program.Relay;
import weft.transport.SendListener;
import weft.transport.Sender;
import weft.transport.Transfer;

/** A GPU with its NIC. It runs a program, and takes in data as fast as its links bring it. */
public final class Gpu implements Device, Rank, SendListener {
  private final Timeline timeline;
  private final Tally tally;
  private final int id;
  private final int firstOfNode;
  private final int endOfNode;
  private final long signalDelayPs;
  private final Port[] ports;
  private final Sender nic;
  private final @Nullable Sender nvlink;
  private final RankProgram program;

  Gpu(Hardware hardware, int id, Port[] ports, RankProgram program) {
    this.timeline = hardware.timeline();
    this.tally = hardware.tally();
    this.id = id;
    this.firstOfNode = hardware.topology().nodeOf(id) * hardware.topology().gpusPerNode();
    this.endOfNode = firstOfNode + hardware.topology().gpusPerNode();
    this.signalDelayPs = hardware.links().fabricDelayPs();
    this.ports = ports;
    this.program = program;
    this.nic = hardware.nic(id, this, ports);
    this.nvlink = ports.length > 1 ? hardware.nvlinkSender(id, this, ports) : null;
  }

  @Override
  public void onEvent(long event) {
    switch (Event.kind(event)) {
      case Event.CHUNK -> receive(Event.chunk(event));
      case Event.ACK -> {
        int chunk = Event.chunk(event);
        senderTo(timeline.chunks().dst(chunk)).onAck(chunk);
        timeline.chunks().free(chunk);
      }
      case Event.START -> program.onStart(this);
      case Event.WAKE -> program.onWake(this, Event.value(event));
      default -> ports[Event.port(event)].onControl(event);
    }
    nic.pump();
    if (nvlink != null) {
      nvlink.pump();
    }
  }

  @Override
  public List<Port> ports() {
    return List.of(ports);
  }

  @Override
  public int id() {
    return id;
  }

  @Override
  public long nowPs() {
    return timeline.nowPs();
  }

  @Override
  public void send(int peer, int queuePair, long tag, long bytes) {
    open(peer, queuePair, tag, bytes, false).release(bytes, 0);
  }

  @Override
  public void sendAcknowledged(int peer, int queuePair, long tag, long bytes) {
    open(peer, queuePair, tag, bytes, true).release(bytes, 0);
  }

  @Override
  public Relay relay(int peer, int queuePair, long tag, long bytes) {
    return open(peer, queuePair, tag, bytes, false);
  }

  @Override
  public void wakeAt(long atPs, long token) {
    timeline.schedule(atPs, id, Event.of(Event.WAKE, 0, token));
  }

  @Override
  public void signal(int peer, long token) {
    timeline.schedule(nowPs() + signalDelayPs, peer, Event.of(Event.WAKE, 0, token));
  }

  @Override
  public void onSent(long tag, long tailPs) {
    program.onSent(this, tag, tailPs);
  }

  @Override
  public void onAcknowledged(long tag) {
    program.onAcknowledged(this, tag);
  }

  private Transfer open(int peer, int queuePair, long tag, long bytes, boolean acknowledged) {
    if (peer == id || bytes <= 0) {
      throw new IllegalArgumentException(
          "gpu/" + id + " cannot send " + bytes + " bytes to gpu/" + peer);
    }
    int flowLabel = (int) Hash.of((long) id << 32 | peer, queuePair);
    return senderTo(peer).open(peer, flowLabel, tag, bytes, acknowledged);
  }

  private Sender senderTo(int peer) {
    return nvlink != null && peer >= firstOfNode && peer < endOfNode ? nvlink : nic;
  }

  private void receive(int chunk) {
    ChunkPool chunks = timeline.chunks();
    int src = chunks.src(chunk);
    long tag = chunks.tag(chunk);
    int bytes = chunks.bytes(chunk);
    long tailPs = chunks.tailPs(chunk);
    tally.deliveredBytes += bytes;
    tally.digest += Hash.of(Hash.of(Hash.of(tailPs, (long) id << 32 | src), tag), bytes);
    if (chunks.ackedBytes(chunk) > 0) {
      // Acknowledgements have a priority class of their own, so they take the path's idle latency.
      timeline.schedule(tailPs + chunks.pathPs(chunk), src, Event.of(Event.ACK, 0, chunk));
    } else {
      chunks.free(chunk);
    }
    program.onData(this, src, tag, bytes, tailPs);
  }
}
