package weft.device;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.congestion.CongestionMarker;
import weft.congestion.CongestionScheme;
import weft.event.Hash;
import weft.event.ShardContext;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.port.Port;
import weft.port.SwitchBuffer;
import weft.program.ProgramSource;
import weft.routing.AdaptiveRouting;
import weft.routing.ControlPlane;
import weft.routing.Ecmp;
import weft.routing.LoadBalancer;
import weft.routing.MeshDistances;
import weft.routing.MeshRouter;
import weft.routing.PacketSpraying;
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

/** Assembles the devices of one shard. */
public final class DeviceFactory {
  private final Scenario scenario;
  private final Topology topology;
  private final LinkModels links;
  private final ShardContext context;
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
    monitor =
        new LinkMonitor(
            context,
            health,
            scenario.seed(),
            recovery.repairedLocallyAfterPs(),
            links.meters().compute());
    meshControlPlane = new ControlPlane(topology, health, recovery.repairedLocallyAfterPs());
    meshDistances = new MeshDistances(health, meshControlPlane);
    routed = topology.isRouted();
    slice = topology.slice().orElse(null);
    boolean orderly =
        !live
            && scenario.faults().isEmpty()
            && network.keepsOrder(topology)
            && network.flowControl() != NetworkSpec.FlowControlMode.NONE
            && network.buffers().watchdog().isEmpty();
    transport =
        new TransportModel(
            context,
            links.framing(),
            () -> chunkSizes,
            network.queuePairs(),
            !orderly,
            CongestionScheme.of(scenario.cluster(), network),
            recovery,
            new Failover(scenario.cluster(), health, controlPlane, recovery));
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
              () -> ((OpticalPod) topology).circuits(id, slice()));
      case STORAGE -> new StorageServer(monitor, transport, id, ports(id));
      default -> packetSwitch(id, programs);
    };
  }

  private Slice slice() {
    return Objects.requireNonNull(slice);
  }

  private MeshSwitch meshSwitch(int id) {
    Port[] ports = ports(id);
    SwitchBuffer buffer = new SwitchBuffer(scenario.network().buffers());
    MeshRouter router =
        new MeshRouter(
            context, id, ports, meshDistances, topology.domainOf(id), Hash.of(scenario.seed(), id));
    MeshSwitch crossbar =
        new MeshSwitch(
            monitor,
            id,
            ports,
            buffer,
            links.flowControl(id, buffer),
            router,
            scenario.cluster().nvlink().orElseThrow().datelines());
    topology
        .slice()
        .ifPresent(
            first ->
                crossbar.ports().forEach(port -> port.setFarEnd(first.farEnd(id, port.index()))));
    return crossbar;
  }

  private Device packetSwitch(int id, ProgramSource programs) {
    boolean inFabric = topology.kind(id).isFabricSwitch();
    Port[] ports = ports(id);
    long seed = Hash.of(scenario.seed(), id);
    NextHops nextHops = topology.nextHops(id);
    LoadBalancer balancer =
        switch (inFabric ? scenario.network().routing() : NetworkSpec.RoutingMode.ECMP) {
          case ECMP -> Ecmp.at(id, scenario.seed(), scenario.network().sharedSalt());
          case ADAPTIVE -> new AdaptiveRouting(ports.length, nextHops, context.scheduler(), seed);
          case SPRAY -> new PacketSpraying(ports.length, seed);
        };
    Router router =
        new Router(
            context,
            id,
            ports,
            nextHops,
            balancer,
            controlPlane,
            scenario.recovery().localRepair());
    CongestionMarker[] markers =
        transport.congestion().filter(scheme -> inFabric).stream()
            .flatMap(
                scheme ->
                    IntStream.range(0, ports.length)
                        .mapToObj(port -> scheme.newMarker(context, Hash.of(seed, port))))
            .toArray(CongestionMarker[]::new);
    SwitchBuffer buffer = new SwitchBuffer(scenario.network().buffers());
    return new PacketSwitch(
        monitor,
        id,
        ports,
        router,
        buffer,
        links.flowControl(id, buffer),
        markers,
        attempt -> {
          Endpoint aggregator = new Endpoint(transport, id, ports, null);
          aggregator.start(attempt, programs.programFor(id).orElse(null));
          return aggregator;
        });
  }

  private Port[] ports(int device) {
    Port[] ports = new Port[topology.ports(device)];
    for (int index = 0; index < ports.length; index++) {
      Link link = topology.link(device, index);
      if (link != null) {
        ports[index] = new Port(context, links.of(device, index, link), device, index, link);
      }
    }
    return ports;
  }
}
