package weft.device;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.congestion.CongestionMarker;
import weft.congestion.CongestionScheme;
import weft.congestion.EcnMarker;
import weft.event.Hash;
import weft.event.RandomStream;
import weft.event.ShardContext;
import weft.fault.Cable;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.loss.LossRecovery;
import weft.port.DevicePorts;
import weft.port.Port;
import weft.port.Ports;
import weft.program.ProgramSource;
import weft.routing.AdaptiveRouting;
import weft.routing.ControlPlane;
import weft.routing.Ecmp;
import weft.routing.LoadBalancer;
import weft.routing.MeshDistances;
import weft.routing.MeshRouter;
import weft.routing.PacketSpraying;
import weft.routing.ReturnPaths;
import weft.routing.Router;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.topology.Link;
import weft.topology.NextHops;
import weft.topology.OpticalPod;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.transport.Failover;
import weft.transport.TransportModel;
import weft.units.Bandwidth;

/** Assembles the devices of one shard. */
public final class DeviceFactory {
  private final Scenario scenario;
  private final Topology topology;
  private final LinkModels links;
  private final ShardContext context;
  private final Ports ports;
  private final ControlPlane controlPlane;
  private final LinkMonitor monitor;
  private final TransportModel transport;
  private final ControlPlane meshControlPlane;
  private final MeshDistances meshDistances;
  private final boolean routed;
  private @Nullable Slice slice;
  private ChunkSizes chunkSizes;

  /** {@code live} hardware may be given faults while it runs. */
  public DeviceFactory(
      Scenario scenario,
      LinkModels links,
      HealthTimeline health,
      ShardContext context,
      boolean live) {
    this.scenario = scenario;
    this.topology = scenario.cluster().topology();
    this.links = links;
    this.chunkSizes = links.largestChunks();
    this.context = context;
    NetworkSpec network = scenario.network();
    RecoverySpec recovery = scenario.recovery();
    controlPlane = new ControlPlane(topology, health, recovery.convergedAfterPs());
    ports =
        new Ports(context, Math.max(network.classes(), topology.isRouted() ? MeshRouter.LANES : 1));
    monitor =
        new LinkMonitor(
            context,
            ports,
            health,
            scenario.seed(),
            recovery.repairedLocallyAfterPs(),
            links.meters().compute());
    meshControlPlane = new ControlPlane(topology, health, recovery.repairedLocallyAfterPs());
    meshDistances = new MeshDistances(health, meshControlPlane);
    routed = topology.isRouted();
    slice = topology.slice().orElse(null);
    transport =
        new TransportModel(
            context,
            ports,
            scenario.cluster(),
            network,
            recovery,
            links.framing(),
            () -> chunkSizes,
            TransportModel.needsQueuePairs(scenario, live),
            CongestionScheme.of(scenario.cluster(), network),
            LossRecovery.of(recovery.retransmission()),
            new Failover(scenario.cluster(), health, controlPlane, recovery),
            new ReturnPaths(scenario, health, controlPlane));
  }

  /** Replaces the list of faults. The new list may differ only in faults that have not begun. */
  public void setFaults(List<Fault> faults) {
    monitor.health().setFaults(faults);
    controlPlane.reread();
    meshControlPlane.reread();
  }

  /** Sets the chunk sizes, which may not exceed those that the links were modelled for. */
  public void setChunks(ChunkSizes sizes) {
    chunkSizes = sizes;
  }

  /** Sets the slice that chips and OCSes change to when they are next told to rewire. */
  public void setSlice(Slice next) {
    slice = next;
  }

  public Device device(int id, ProgramSource programs) {
    return switch (topology.kind(id)) {
      case GPU ->
          routed
              ? new MeshGpu(transport, meshSwitch(id), programs, this::slice)
              : new Gpu(monitor, transport, id, ports(id), null, programs);
      case NVSWITCH -> routed ? meshSwitch(id) : packetSwitch(id, programs);
      case OCS ->
          new OpticalSwitch(
              context,
              ports(id),
              scenario.cluster().ocs().mirrorTime().ps(),
              ps ->
                  monitor
                      .health()
                      .circuits()
                      .map(circuits -> circuits.mirrorsAt(id, ps))
                      .orElseGet(() -> ((OpticalPod) topology).circuits(id, slice())));
      case STORAGE -> new StorageServer(monitor, transport, id, ports(id));
      default -> packetSwitch(id, programs);
    };
  }

  private Slice slice() {
    return Objects.requireNonNull(slice);
  }

  private MeshSwitch meshSwitch(int id) {
    DevicePorts own = ports(id);

    MeshRouter router =
        new MeshRouter(
            context, id, own, meshDistances, topology.domainOf(id), Hash.of(scenario.seed(), id));
    MeshSwitch crossbar =
        new MeshSwitch(
            monitor,
            id,
            own,
            links.flowControl(id, scenario.seed()),
            router,
            scenario.cluster().nvlink().orElseThrow().datelines());
    topology
        .slice()
        .ifPresent(
            first ->
                own.plugged()
                    .forEach(port -> ports.setFarEnd(port, first.farEnd(id, ports.index(port)))));
    return crossbar;
  }

  private Device packetSwitch(int id, ProgramSource programs) {
    boolean inFabric = topology.kind(id).isFabricSwitch();
    DevicePorts own = ports(id);
    monitor.followCircuits(id, own, -1);
    long seed = Hash.of(scenario.seed(), id);
    NextHops nextHops = topology.nextHops(id);
    LoadBalancer balancer =
        switch (inFabric ? scenario.network().routing() : NetworkSpec.RoutingMode.ECMP) {
          case ECMP, ENTROPY -> Ecmp.at(id, scenario.seed(), scenario.network().sharedSalt());
          case ADAPTIVE -> new AdaptiveRouting(own.count(), nextHops, context.scheduler(), seed);
          case SPRAY -> new PacketSpraying(own.count(), seed);
        };
    Router router =
        new Router(
            context, id, own, nextHops, balancer, controlPlane, scenario.recovery().localRepair());
    boolean marks =
        inFabric && (transport.congestion().isPresent() || scenario.network().ecn().isPresent());
    CongestionMarker[] markers =
        IntStream.range(0, marks ? own.count() : 0)
            .mapToObj(
                index ->
                    ports.isPlugged(own.at(index))
                        ? marker(new Port(ports, own.at(index)), Hash.of(seed, index))
                        : CongestionMarker.NONE)
            .toArray(CongestionMarker[]::new);

    return new PacketSwitch(
        monitor,
        id,
        own,
        router,
        links.flowControl(id, seed),
        markers,
        attempt -> {
          Endpoint aggregator = new Endpoint(transport, id, own, null);
          aggregator.start(attempt, programs.programFor(id).orElse(null));
          return aggregator;
        });
  }

  private CongestionMarker marker(Port port, long seed) {
    CongestionMarker own =
        transport
            .congestion()
            .map(scheme -> scheme.newMarker(context, port))
            .orElse(CongestionMarker.NONE);
    Bandwidth speed = new Bandwidth(Math.round(8e12 * ports.capacityBytes(port.row(), 1)));
    return scenario
        .network()
        .ecn()
        .map(
            ecn ->
                own.and(
                    new EcnMarker(
                        context,
                        port,
                        ecn.at(speed),
                        transport.framing().mtuBytes(),
                        new RandomStream(seed))))
        .orElse(own);
  }

  private DevicePorts ports(int device) {
    int count = topology.ports(device);
    int first = ports.add(count);
    for (int index = 0; index < count; index++) {
      Link link = topology.link(device, index);
      if (link != null) {
        ports.plug(first, device, index, link, links.of(device, index, link));
      }
    }
    return new DevicePorts(ports, first, count);
  }

  /** The ports of all its devices. */
  public Ports ports() {
    return ports;
  }

  /** As {@link LinkModels#narrow}. */
  public void narrow(Map<Cable, Double> freeShares) {
    links.narrow(freeShares);
  }
}
