package weft.device;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.event.Event;
import weft.event.Site;
import weft.fault.LinkState;
import weft.port.Port;
import weft.program.ProgramSource;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.program.Relay;
import weft.topology.Topology;
import weft.transport.Transport;
import weft.transport.TransportModel;

/** A GPU with its NIC. It runs a program, and takes in data as fast as its links bring it. */
final class Gpu implements Device, Rank, Transport.Listener {
  private final Site site;
  private final LinkWatch watch;
  private final int id;
  private final Port[] ports;
  private final Transport transport;
  private final ProgramSource programs;

  /** Whether a fault has struck one of its links yet. */
  private boolean struck;

  /** Null while the GPU is dead or has no part in the job. */
  private @Nullable RankProgram program;

  private boolean finished;

  Gpu(LinkWatch watch, TransportModel model, int id, Port[] ports, ProgramSource programs) {
    this.site = watch.site();
    this.watch = watch;
    this.id = id;
    this.ports = ports;
    this.programs = programs;

    this.transport = new Transport(model, id, ports, this);
  }

  @Override
  public void onEvent(long event) {
    boolean maySend = true;
    switch (Event.kind(event)) {
      case Event.CHUNK -> maySend = receive(event);
      case Event.ACK, Event.LOST, Event.RESEND, Event.PACE, Event.TIMEOUT ->
          maySend = transport.onEvent(event);
      case Event.START -> start((int) Event.value(event));
      case Event.WAKE -> wake(Event.value(event));
      case Event.HEALTH -> onHealth(ports[Event.port(event)]);
      default -> ports[Event.port(event)].onControl(event);
    }
    if (maySend) {
      transport.pump();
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
    return site.nowPs();
  }

  @Override
  public void send(int peer, int queuePair, long tag, long bytes) {
    relay(peer, queuePair, tag, bytes).release(bytes, 0);
  }

  @Override
  public void sendAcknowledged(int peer, int queuePair, int trafficClass, long tag, long bytes) {
    transport.open(peer, queuePair, trafficClass, tag, bytes, true).release(bytes, 0);
  }

  @Override
  public Relay relay(int peer, int queuePair, long tag, long bytes) {
    return transport.open(peer, queuePair, 0, tag, bytes, false);
  }

  @Override
  public void wakeAt(long atPs, long token) {
    schedule(atPs, id, token);
  }

  @Override
  public void signal(int peer, long token) {
    schedule(nowPs() + site.noticePs(), peer, token);
  }

  @Override
  public void onData(int src, long tag, long bytes, long tailPs) {
    Objects.requireNonNull(program).onData(this, src, tag, bytes, tailPs);
  }

  @Override
  public void onSent(long tag, long tailPs) {
    Objects.requireNonNull(program).onSent(this, tag, tailPs);
  }

  @Override
  public void onAcknowledged(long tag) {
    Objects.requireNonNull(program).onAcknowledged(this, tag);
    countIfFinished();
  }

  /** A program that waits for its own timer is not stuck. */
  private void schedule(long atPs, int gpu, long token) {
    site.tally().progressPs = Math.max(site.tally().progressPs, atPs);
    site.schedule(atPs, gpu, Event.of(Event.WAKE, 0, token));
  }

  private boolean receive(long event) {
    int port = Event.port(event);
    if (struck && port != Event.PCIE_PORT && ports[port].down()) {
      ports[port].lose(Event.chunk(event), ports[port].fault());
      return false;
    }
    return transport.onEvent(event);
  }

  private void start(int attempt) {
    finished = false;
    program = programs.programFor(id).orElse(null);
    transport.begin(attempt);
    if (program == null || watch.health().gpuDown(id, nowPs())) {
      halt();
    } else {
      program.onStart(this);
      countIfFinished();
    }
  }

  private void wake(long token) {
    if (program != null) {
      program.onWake(this, token);
      countIfFinished();
    }
  }

  private void onHealth(Port port) {
    struck = true;
    LinkState state = watch.refresh(id, port);
    if (port.index() == Topology.NIC_PORT) {
      port.lanes().forEach(lane -> lane.pausePeer(state.storm() && !state.down()));
    }
    if (watch.health().gpuDown(id, nowPs())) {
      halt();
    }
  }

  private void halt() {
    program = null;
    transport.halt();
  }

  private void countIfFinished() {
    if (!finished && program != null && program.done()) {
      finished = true;
      site.tally().unfinishedRanks--;
    }
  }
}
