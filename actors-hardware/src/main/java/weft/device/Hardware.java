package weft.device;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.congestion.Marker;
import weft.congestion.Scheme;
import weft.event.Hash;
import weft.event.Site;
import weft.fault.Fault;
import weft.fault.Health;
import weft.port.Port;
import weft.port.SwitchBuffer;
import weft.program.ProgramSource;
import weft.routing.Adaptive;
import weft.routing.Balancer;
import weft.routing.ControlPlane;
import weft.routing.Ecmp;
import weft.routing.MeshMap;
import weft.routing.MeshRouter;
import weft.routing.Router;
import weft.routing.Spray;
import weft.scenario.NetworkSpec;
import weft.scenario.RecoverySpec;
import weft.scenario.Scenario;
import weft.topology.Link;
import weft.topology.NextHops;
import weft.topology.OpticalPod;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.transport.Detours;
import weft.transport.Grain;
import weft.transport.TransportModel;

/** Assembles the devices of one shard. */
public final class Hardware {
  private final Scenario scenario;
  private final Topology topology;
  private final LinkModels links;
  private final Site site;
  private final ControlPlane controlPlane;
  private final LinkWatch watch;
  private final TransportModel transport;
  private final ControlPlane meshKnowledge;
  private final MeshMap meshMap;
  private final boolean routed;
  private @Nullable Slice slice;

  /** {@code live} hardware may be given faults while it runs. */
  public Hardware(Scenario scenario, LinkModels links, Health health, Site site, boolean live) {
    this.scenario = scenario;
    this.topology = scenario.cluster().topology();
    this.links = links;
    this.site = site;
    NetworkSpec network = scenario.network();
    RecoverySpec recovery = scenario.recovery();
    controlPlane = new ControlPlane(topology, health, recovery.convergedAfterPs());
    watch =
        new LinkWatch(
            site,
            health,
            scenario.seed(),
            recovery.repairedLocallyAfterPs(),
            links.meters().compute());
    meshKnowledge = new ControlPlane(topology, health, recovery.repairedLocallyAfterPs());
    meshMap = new MeshMap(health, meshKnowledge);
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
            site,
            links.framing(),
            new Grain(),
            network.queuePairs(),
            !orderly,
            Scheme.of(scenario.cluster(), network),
            recovery,
            new Detours(scenario.cluster(), health, controlPlane, recovery));
  }

  /** Takes a list of faults that differs from the last in the future alone. */
  public void setFaults(List<Fault> faults) {
    watch.health().setFaults(faults);
    controlPlane.reread();
    meshKnowledge.reread();
  }

  /** Sets the chunk sizes, which may not exceed those that the links were modelled for. */
  public void setChunks(ChunkSizes sizes) {
    transport.grain().set(sizes.fabricBytes(), sizes.nvlinkBytes());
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
              : new Gpu(watch, transport, id, ports(id), null, programs);
      case NVSWITCH -> routed ? meshSwitch(id) : packetSwitch(id, programs);
      case OCS ->
          new OpticalSwitch(
              site,
              ports(id),
              scenario.cluster().outskirts().mirrorTime().ps(),
              () -> ((OpticalPod) topology).circuits(id, slice()));
      case STORAGE -> new Storage(watch, transport, id, ports(id));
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
            site, id, ports, meshMap, topology.domainOf(id), Hash.of(scenario.seed(), id));
    MeshSwitch crossbar =
        new MeshSwitch(
            watch,
            id,
            ports,
            buffer,
            links.flowControl(id, buffer),
            router,
            scenario.cluster().nvlink().orElseThrow().datelines());
    topology
        .slice()
        .ifPresent(
            first -> crossbar.ports().forEach(port -> port.reach(first.farEnd(id, port.index()))));
    return crossbar;
  }

  private Device packetSwitch(int id, ProgramSource programs) {
    boolean inFabric = topology.kind(id).isFabricSwitch();
    Port[] ports = ports(id);
    long seed = Hash.of(scenario.seed(), id);
    NextHops nextHops = topology.nextHops(id);
    Balancer balancer =
        switch (inFabric ? scenario.network().routing() : NetworkSpec.RoutingMode.ECMP) {
          case ECMP -> new Ecmp(scenario.network().sharedSalt() ? scenario.seed() : seed);
          case ADAPTIVE -> new Adaptive(ports.length, nextHops, site.timeline(), seed);
          case SPRAY -> new Spray(ports.length, seed);
        };
    Router router =
        new Router(
            site, id, ports, nextHops, balancer, controlPlane, scenario.recovery().localRepair());
    Marker[] markers =
        transport.congestion().filter(scheme -> inFabric).stream()
            .flatMap(
                scheme ->
                    IntStream.range(0, ports.length)
                        .mapToObj(port -> scheme.newMarker(site, Hash.of(seed, port))))
            .toArray(Marker[]::new);
    SwitchBuffer buffer = new SwitchBuffer(scenario.network().buffers());
    return new PacketSwitch(
        watch,
        id,
        ports,
        router,
        buffer,
        links.flowControl(id, buffer),
        markers,
        attempt -> {
          Station aggregator = new Station(transport, id, ports, null);
          aggregator.start(attempt, programs.programFor(id).orElse(null));
          return aggregator;
        });
  }

  private Port[] ports(int device) {
    Port[] ports = new Port[topology.ports(device)];
    for (int index = 0; index < ports.length; index++) {
      Link link = topology.link(device, index);
      if (link != null) {
        ports[index] = new Port(site, links.of(device, index, link), device, index, link);
      }
    }
    return ports;
  }
}
