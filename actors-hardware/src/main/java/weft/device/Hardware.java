package weft.device;

import java.util.List;
import java.util.stream.IntStream;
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
import weft.routing.Router;
import weft.routing.Spray;
import weft.scenario.NetworkSpec;
import weft.scenario.RecoverySpec;
import weft.scenario.Scenario;
import weft.topology.Link;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.transport.Detours;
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

  /** {@code live} hardware may be given faults while it runs. */
  public Hardware(Scenario scenario, LinkModels links, Health health, Site site, boolean live) {
    this.scenario = scenario;
    this.topology = scenario.cluster().topology();
    this.links = links;
    this.site = site;
    NetworkSpec network = scenario.network();
    RecoverySpec recovery = scenario.recovery();
    controlPlane = new ControlPlane(topology, health, recovery.convergedAfterPs());
    watch = new LinkWatch(site, health, scenario.seed(), recovery.repairedLocallyAfterPs());
    boolean orderly =
        !live
            && scenario.faults().isEmpty()
            && network.routing() == NetworkSpec.RoutingMode.ECMP
            && network.flowControl() != NetworkSpec.FlowControlMode.NONE
            && network.buffers().watchdog().isEmpty();
    transport =
        new TransportModel(
            site,
            links.framing(),
            links.chunks().nvlinkBytes(),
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
  }

  public Device gpu(int id, ProgramSource programs) {
    return new Gpu(watch, transport, id, ports(id), programs);
  }

  /** A fabric switch or an NVSwitch. */
  public Device packetSwitch(int id, ProgramSource programs) {
    boolean inFabric = topology.kind(id).isFabricSwitch();
    Port[] ports = ports(id);
    long seed = Hash.of(scenario.seed(), id);
    Balancer balancer =
        switch (inFabric ? scenario.network().routing() : NetworkSpec.RoutingMode.ECMP) {
          case ECMP -> new Ecmp(scenario.network().sharedSalt() ? scenario.seed() : seed);
          case ADAPTIVE -> new Adaptive(ports.length, site.timeline(), seed);
          case SPRAY -> new Spray(ports.length, seed);
        };
    Router router =
        new Router(
            site,
            id,
            ports,
            topology.nextHops(id),
            balancer,
            controlPlane,
            scenario.recovery().localRepair());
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
        links.flowControl(inFabric ? Medium.FABRIC : Medium.NVLINK, buffer),
        markers,
        attempt -> {
          Station aggregator = new Station(transport, id, ports);
          aggregator.start(attempt, programs.programFor(id).orElse(null));
          return aggregator;
        });
  }

  private Port[] ports(int device) {
    Port[] ports = new Port[topology.ports(device)];
    for (int index = 0; index < ports.length; index++) {
      Link link = topology.link(device, index);
      if (link != null) {
        ports[index] = new Port(site, links.of(device, link), device, index, link);
      }
    }
    return ports;
  }
}
