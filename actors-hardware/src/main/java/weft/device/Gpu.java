package weft.device;

import org.jspecify.annotations.Nullable;
import weft.event.BusyMeters;
import weft.event.Event;
import weft.event.Hash;
import weft.fault.LinkState;
import weft.port.DevicePorts;
import weft.port.Ports;
import weft.program.GpuHost;
import weft.program.ProgramSource;
import weft.program.RankProgram;
import weft.routing.MeshRouter;
import weft.transport.TransportModel;

/** A GPU with its NIC. It runs a program, and takes in data as fast as its links bring it. */
sealed class Gpu extends Endpoint implements Device, GpuHost permits MeshGpu {

  private final LinkMonitor monitor;
  private final DevicePorts own;
  private final int firstPort;
  private final ProgramSource programs;

  /** Whether a fault has struck one of its links yet. */
  private boolean hadLinkFault;

  private boolean finished;
  private long computedPs;
  private long computesUntilPs;

  Gpu(
      LinkMonitor monitor,
      TransportModel model,
      int id,
      DevicePorts own,
      @Nullable MeshRouter router,
      ProgramSource programs) {
    super(model, id, own, router);
    this.monitor = monitor;
    this.own = own;
    this.firstPort = own.first();
    this.programs = programs;
  }

  @Override
  public void onEvent(long event) {
    boolean maySend = true;
    switch (Event.kind(event)) {
      case Event.CHUNK -> maySend = receive(event);
      case Event.ACK,
          Event.LOST,
          Event.RESEND,
          Event.PACE,
          Event.TIMEOUT,
          Event.REPLAY,
          Event.WAKE ->
          maySend = onTransportEvent(event);
      case Event.START -> {
        finished = false;
        start(
            (int) Event.value(event),
            programs
                .programFor(id())
                .filter(program -> program.outlivesGpu() || !isDead())
                .orElse(null));
      }
      case Event.STOP -> stop(Event.value(event) == Event.PLANNED);
      case Event.HEALTH -> {
        onHealth(portOf(event));
        wake(Event.port(event));
      }
      default -> {
        monitor.ports().onControl(portOf(event), event);
        wake(Event.port(event));
      }
    }
    if (maySend) {
      sendReady();
    }
  }

  @Override
  public DevicePorts ports() {
    return own;
  }

  @Override
  public final long computedPs(long nowPs) {
    return computedPs - Math.max(0, computesUntilPs - nowPs);
  }

  /** The GPU's speed at the start applies to the whole computation. */
  @Override
  public long compute(long workPs) {
    double speed = monitor.health().gpuSpeed(id(), nowPs());
    long takesPs = (long) Math.min(LONGEST_COMPUTE_PS, workPs / speed);
    context.logs().of(id()).computed(nowPs(), nowPs() + takesPs, workPs);
    computedPs += takesPs;
    computesUntilPs = nowPs() + takesPs;
    monitor
        .computeMeter()
        .add(nowPs(), nowPs() + takesPs, (int) Math.round(BusyMeters.FULL_SPEED * speed));
    if (speed < 1) {
      context
          .impacts()
          .delayCompute(monitor.health().slowingFault(id(), nowPs()), id(), takesPs - workPs);
    }
    return takesPs;
  }

  @Override
  public GpuHost host() {
    return this;
  }

  @Override
  public long lastFaultChangePs() {
    return monitor.health().lastChangePs(nowPs());
  }

  @Override
  public double speedOf(int peer) {
    return monitor.health().gpuSpeed(peer, nowPs());
  }

  @Override
  public long repairedPs(int peer) {
    return monitor.health().repairedPs(peer, nowPs());
  }

  @Override
  public void countCompute(int gpus, long takesPs) {
    computedPs += gpus * takesPs;
    monitor.computeMeter().add(nowPs(), nowPs() + takesPs, gpus * BusyMeters.FULL_SPEED);
  }

  @Override
  public void addToDigest(long what) {
    context.counters().digest += Hash.of(Hash.of(nowPs(), id()), what);
  }

  @Override
  public void noteSkipped(long fromPs, long toPs, long likeFromPs, long likeToPs) {
    context.logs().of(id()).skipped(fromPs, toPs, likeFromPs, likeToPs);
    postponeControls(toPs - fromPs);
  }

  @Override
  void onProgress(RankProgram moved) {
    if (!finished && moved.done()) {
      finished = true;
      context.counters().unfinishedRanks--;
    }
  }

  private boolean receive(long event) {
    Ports ports = monitor.ports();
    if (hadLinkFault && Event.port(event) != Event.PCIE_PORT && ports.down(portOf(event))) {
      ports.drop(portOf(event), Event.chunk(event), ports.fault(portOf(event)));
      return false;
    }
    return onTransportEvent(event);
  }

  private void onHealth(int port) {
    hadLinkFault = true;
    LinkState state = monitor.refresh(id(), port);
    boolean storms =
        state.storm() && !state.down() && monitor.health().sendsPauseStorm(id(), nowPs());
    monitor.ports().lanes(port).forEach(lane -> monitor.ports().pausePeer(lane, storms));
    if (isDead() && !programOutlivesGpu()) {
      halt();
    }
  }

  private boolean isDead() {
    return monitor.health().gpuDown(id(), nowPs());
  }

  private int portOf(long event) {
    return monitor.ports().at(firstPort, Event.port(event));
  }
}
