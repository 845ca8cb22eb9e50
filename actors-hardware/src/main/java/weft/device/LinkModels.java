package weft.device;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.event.BusyMeter;
import weft.event.BusyMeters;
import weft.fault.Cable;
import weft.port.CreditFlowControl;
import weft.port.FlowControl;
import weft.port.FlowControlByPort;
import weft.port.PortModel;
import weft.port.PriorityFlowControl;
import weft.port.SharedPoolFlowControl;
import weft.port.SwitchBuffer;
import weft.port.TailDrop;
import weft.port.Trimming;
import weft.routing.MeshRouter;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.NetworkSpec.FlowControlMode;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.LinkSpec;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.transport.Framing;
import weft.units.Bandwidth;
import weft.units.Time;

/** The speed, delay and flow control of every kind of port in a scenario. */
public final class LinkModels {
  /** The least credit on the front-end network and between sites. */
  private static final long DEEP_BUFFER_BYTES = 1 << 20;

  /** A shared buffer sets aside this many one-way delays of each port, as headroom. */
  private static final int SET_ASIDE_DELAYS = 3;

  private final ClusterSpec cluster;
  private final NetworkSpec network;
  private final ChunkSizes chunks;
  private final Framing framing;
  private final boolean hasCircuits;
  private final Map<PortKind, PortModel> models = new HashMap<>();
  private final BusyMeters meters = new BusyMeters();
  private final BusyMeter unlistedQueues = new BusyMeter();
  private final Map<Cable, Double> freeShares = new HashMap<>();

  private record PortKind(
      Medium medium,
      int width,
      boolean fromGpu,
      boolean toGpu,
      boolean toSharedNic,
      boolean fromOcs,
      boolean toOcs,
      Optional<LinkSpec> listed) {}

  public LinkModels(ClusterSpec cluster, NetworkSpec network, ChunkSizes chunks) {
    this.cluster = cluster;
    this.network = network;
    this.chunks = chunks;
    hasCircuits = cluster.topology().opticalTier().isPresent();
    this.framing =
        new Framing(
            chunks.fabricBytes(), (int) network.mtu().count(), (int) network.header().count());
  }

  /** One hop of the fabric: the link, and the pipeline of the switch at its end. */
  public long fabricDelayPs() {
    return cluster.linkLatency().ps() + cluster.switchLatency().ps();
  }

  /** The soonest that one node can affect another, or a fabric switch. */
  public long shortestFabricDelayPs() {
    return Math.min(
        hasCircuits ? cluster.linkLatency().ps() : Math.min(fabricDelayPs(), nicDelayPs()),
        cluster.topology().slice().isPresent() ? scaleUpDelayPs(Medium.FIBRE) / 2 : Time.NEVER_PS);
  }

  /** The soonest that any device can affect another. */
  public long shortestDelayPs() {
    return Math.min(
        shortestFabricDelayPs(),
        cluster.nvlink().map(nvlink -> nvlink.latency().ps()).orElse(Time.NEVER_PS));
  }

  /** How busy the ports, their queues and the GPUs have been. */
  public BusyMeters meters() {
    return meters;
  }

  ChunkSizes largestChunks() {
    return chunks;
  }

  Framing framing() {
    return framing;
  }

  /** The model of the port by which a link leaves a device. */
  public PortModel of(int device, int port, Link link) {
    Optional<LinkSpec> listed = cluster.topology().specOf(device, port);
    boolean fromGpu = device < cluster.topology().gpus();
    boolean toGpu = link.peer() < cluster.topology().gpus();
    boolean toSharedNic =
        fromGpu && toGpu && link.medium() == Medium.PCIE && port == Topology.NIC_PORT;
    PortModel model =
        models.computeIfAbsent(
            new PortKind(
                link.medium(),
                link.width(),
                fromGpu,
                toGpu,
                toSharedNic,
                isOcs(device),
                isOcs(link.peer()),
                listed),
            key ->
                switch (link.medium()) {
                  case FABRIC ->
                      key.fromOcs || key.toOcs
                          ? circuit(key.toOcs)
                          : fabric(listed.orElse(usual()), fromGpu, toGpu);
                  case NVLINK, FIBRE -> scaleUp(link, listed, toGpu);
                  case PCIE -> fromGpu && toGpu ? sharedNic(toSharedNic) : deep(Medium.PCIE);
                  case LONG_HAUL, FRONT_END -> deep(link.medium());
                });
    Double share =
        freeShares.isEmpty() ? null : freeShares.get(new Cable(device, port, Cable.WHOLE));
    return share == null ? model : model.withFreeShare(share);
  }

  /** Leaves the chunks only a share of some ports, whose devices have not been made yet. */
  public void narrow(Map<Cable, Double> shares) {
    freeShares.putAll(shares);
  }

  /** The flow control of one switch. */
  FlowControl flowControl(int device, long seed) {
    Topology topology = cluster.topology();
    return switch (topology.kind(device)) {
      // Rounding can enlarge the last NVLink stripe, and fabric chunks cross NVLink to bypass a
      // dead NIC.
      case GPU, NVSWITCH ->
          new CreditFlowControl(
              cluster.nvlink().orElseThrow().buffer().count(),
              Math.max(2L * chunks.nvlinkBytes(), framing.largestWireBytes()));
      case HOST, FRONT -> deepFlowControl(Medium.FRONT_END);
      case GATEWAY ->
          new FlowControlByPort(
              fabricFlowControl(device, seed),
              (int) topology.links(device).filter(link -> link.medium() == Medium.FABRIC).count(),
              deepFlowControl(Medium.LONG_HAUL));
      default -> fabricFlowControl(device, seed);
    };
  }

  private FlowControl deepFlowControl(Medium medium) {
    return new CreditFlowControl(deepCreditBytes(medium), framing.largestWireBytes());
  }

  private FlowControl fabricFlowControl(int device, long seed) {
    NetworkSpec.Buffers buffers = network.buffers();
    return switch (network.flowControl()) {
      case CREDITS -> new CreditFlowControl(buffers.limit().count(), framing.largestWireBytes());
      case PFC -> priorityFlowControl(device);
      case NONE -> new TailDrop(new SwitchBuffer(buffers, 0));
      case TRIM -> new Trimming(new SwitchBuffer(buffers, 0), seed);
    };
  }

  private FlowControl priorityFlowControl(int device) {
    NetworkSpec.Buffers buffers = network.buffers();
    // The headroom is the link's round trip, one chunk at each end, and one that the switch stores.
    long headroomBytes =
        roundTripBytes(device) + (network.cutsThrough() ? 2L : 3L) * framing.largestWireBytes();
    if (buffers.shared().isEmpty()) {
      return new PriorityFlowControl(
          buffers.limit().count(), buffers.xonShare() * buffers.limit().count(), headroomBytes);
    }
    Topology topology = cluster.topology();
    long setAsideBytes =
        IntStream.range(0, topology.ports(device))
            .filter(port -> topology.link(device, port) != null)
            .mapToObj(port -> topology.specOf(device, port).orElse(usual()))
            .mapToLong(
                link ->
                    SharedPoolFlowControl.RESERVE_BYTES
                        + link.speed()
                            .bytesIn(
                                SET_ASIDE_DELAYS
                                    * (link.latency().ps() + cluster.switchLatency().ps())))
            .sum();
    return new SharedPoolFlowControl(
        new SwitchBuffer(buffers, setAsideBytes), cluster.linkSpeed().psPerByte(), headroomBytes);
  }

  /** The largest bandwidth-delay product among the switch's links. */
  private long roundTripBytes(int device) {
    Topology topology = cluster.topology();
    return IntStream.range(0, topology.specOf(device, 0).isPresent() ? topology.ports(device) : 0)
        .mapToLong(
            port -> {
              Link link = topology.plugged(device, port);
              LinkSpec out = topology.specOf(device, port).orElseThrow();
              return out.speed()
                  .bytesIn(
                      out.latency().ps()
                          + topology
                              .specOf(link.peer(), link.peerPort())
                              .orElseThrow()
                              .latency()
                              .ps()
                          + 2 * cluster.switchLatency().ps());
            })
        .max()
        .orElse(
            cluster
                .linkSpeed()
                .bytesIn(2 * (fabricDelayPs() + (hasCircuits ? cluster.linkLatency().ps() : 0))));
  }

  private boolean isOcs(int device) {
    return hasCircuits && cluster.topology().kind(device) == DeviceKind.OCS;
  }

  /**
   * One of the two fibres of a circuit between pods. Credits and pauses go from switch to switch,
   * and an OCS adds no delay.
   */
  private PortModel circuit(boolean toOcs) {
    PortModel link = fabric(usual(), false, false);
    long fibrePs = cluster.linkLatency().ps();
    return new PortModel(
        link.psPerByte(),
        toOcs ? fibrePs : link.dataDelayPs(),
        toOcs ? fibrePs + link.controlDelayPs() : 0,
        toOcs ? link.peerCreditBytes() : PortModel.UNLIMITED_CREDIT,
        network.classes(),
        framing.mtuBytes(),
        link.watchdogPs(),
        link.meter(),
        1,
        link.queueMeter(),
        false,
        0);
  }

  private LinkSpec usual() {
    return new LinkSpec(cluster.linkSpeed(), cluster.linkLatency());
  }

  private PortModel fabric(LinkSpec spec, boolean fromGpu, boolean toGpu) {
    boolean credited = network.flowControl() == FlowControlMode.CREDITS && !toGpu;
    long storedPs =
        network.cutsThrough()
            ? 0
            : (long) (framing.wireBytes(0, framing.mtuBytes()) * spec.speed().psPerByte());
    return new PortModel(
        spec.speed().psPerByte(),
        spec.latency().ps()
            + (toGpu ? cluster.nicLatency().ps() : cluster.switchLatency().ps() + storedPs),
        spec.latency().ps() + cluster.switchLatency().ps(),
        credited ? network.buffers().limit().count() : PortModel.UNLIMITED_CREDIT,
        network.classes(),
        framing.mtuBytes(),
        network
            .buffers()
            .watchdog()
            .filter(watchdog -> !fromGpu)
            .map(Time::ps)
            .orElse(Time.NEVER_PS),
        meters.of(Medium.FABRIC),
        1,
        meters.queues(),
        false,
        0);
  }

  /**
   * An optical circuit is two fibres, each with half of the delay. Credits go from chip to chip, so
   * their delay counts once.
   */
  private PortModel scaleUp(Link link, Optional<LinkSpec> listed, boolean toGpu) {
    ClusterSpec.NvLink nvlink = cluster.nvlink().orElseThrow();
    boolean routed = cluster.topology().isRouted();
    boolean circuit = link.medium() == Medium.FIBRE && cluster.topology().slice().isPresent();
    long delayPs =
        listed
            .map(spec -> spec.latency().ps() + cluster.switchLatency().ps())
            .orElse(scaleUpDelayPs(link.medium()));
    return new PortModel(
        listed
            .map(LinkSpec::speed)
            .orElse(nvlink.linkSpeed())
            .times(link.width() * nvlink.efficiency())
            .psPerByte(),
        circuit ? delayPs / 2 : delayPs,
        circuit && toGpu ? 0 : delayPs,
        toGpu && (circuit || !routed) ? PortModel.UNLIMITED_CREDIT : nvlink.buffer().count(),
        routed ? MeshRouter.LANES : 1,
        framing.mtuBytes(),
        Time.NEVER_PS,
        meters.of(link.medium()),
        link.width(),
        // Only ports that a run lists count, and those within a flat node are not listed.
        routed ? meters.queues() : unlistedQueues,
        true,
        0);
  }

  /** The NIC fetches no further ahead than keeps it busy. What it delivers, a GPU takes at once. */
  private PortModel sharedNic(boolean towardsNic) {
    Bandwidth speed = cluster.speedOf(Medium.PCIE);
    return new PortModel(
        speed.psPerByte(),
        fabricDelayPs(),
        fabricDelayPs(),
        towardsNic
            ? speed.bytesIn(2 * fabricDelayPs()) + 2L * framing.largestWireBytes()
            : PortModel.UNLIMITED_CREDIT,
        1,
        framing.mtuBytes(),
        Time.NEVER_PS,
        meters.of(Medium.PCIE),
        1,
        meters.queues(),
        false,
        0);
  }

  /** A lossless link whose buffer never limits it. */
  private PortModel deep(Medium medium) {
    return new PortModel(
        cluster.speedOf(medium).psPerByte(),
        deepDelayPs(medium),
        deepDelayPs(medium),
        deepCreditBytes(medium),
        medium == Medium.LONG_HAUL ? network.classes() : 1,
        framing.mtuBytes(),
        Time.NEVER_PS,
        meters.of(medium),
        1,
        meters.queues(),
        false,
        0);
  }

  private long deepDelayPs(Medium medium) {
    return fabricDelayPs() + (medium == Medium.LONG_HAUL ? cluster.wan().latency().ps() : 0);
  }

  /** Two round trips. A server's PCIe counts as part of the front-end network. */
  private long deepCreditBytes(Medium medium) {
    return DEEP_BUFFER_BYTES
        + cluster
            .speedOf(medium == Medium.PCIE ? Medium.FRONT_END : medium)
            .bytesIn(4 * deepDelayPs(medium));
  }

  private long scaleUpDelayPs(Medium medium) {
    ClusterSpec.NvLink nvlink = cluster.nvlink().orElseThrow();
    return nvlink.latency().ps() + (medium == Medium.FIBRE ? nvlink.fibreLatency().ps() : 0);
  }

  private long nicDelayPs() {
    return cluster.linkLatency().ps() + cluster.nicLatency().ps();
  }
}
