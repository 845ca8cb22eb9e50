package weft.engine.reuse.route;

import it.unimi.dsi.fastutil.ints.Int2DoubleOpenHashMap;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.routing.ControlPlane;
import weft.routing.Ecmp;
import weft.routing.LoadBalancer;
import weft.routing.MeshDistances;
import weft.routing.Reachability;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Lattice;
import weft.topology.Link;
import weft.topology.NextHops;
import weft.topology.ScaleUpDomain;
import weft.transport.Failover;

/** The cluster's links and routes under some faults, once every device has adapted to them. */
public final class FabricState {
  /** Faults that have always been there have this state at any time. */
  static final long ANY_TIME = 0;

  private final Scenario scenario;
  private final PortIndex index;
  private final Failover failover;
  private final MeshDistances distances;
  private final @Nullable Reachability view;
  private final BitSet down = new BitSet();
  private final Int2DoubleOpenHashMap speeds = new Int2DoubleOpenHashMap();
  private final boolean adaptive;

  /**
   * Takes a share of the traffic that leaves a device by a port. {@code next} is negative if the
   * traffic is followed by another port.
   */
  interface HopVisitor {
    void visit(int port, int next, double share);
  }

  public FabricState(Scenario scenario, PortIndex index, List<Fault> faults) {
    this.scenario = scenario;
    this.index = index;
    adaptive = scenario.network().routing().avoidsSlowLinks();
    HealthTimeline health =
        new HealthTimeline(index.topology(), faults.stream().map(Fault::settled).toList());
    ControlPlane controlPlane = new ControlPlane(index.topology(), health, 0);
    failover = new Failover(scenario.cluster(), health, controlPlane, scenario.recovery());
    distances = new MeshDistances(health, controlPlane);
    view = controlPlane.viewAt(ANY_TIME);
    speeds.defaultReturnValue(1);
    faults.stream()
        .flatMapToInt(fault -> IntStream.of(index.struckBy(fault)))
        .forEach(
            port -> {
              double speed = health.state(index.device(port), index.port(port), ANY_TIME).speed();
              down.set(port, speed == 0);
              speeds.put(port, speed == 0 ? 1 : speed);
            });
  }

  public PortIndex index() {
    return index;
  }

  /** How long a port needs for some bytes. */
  public double busyPs(int port, double bytes) {
    return bytes * index.model(port).psPerByte() / speeds.get(port);
  }

  /**
   * The least time that a port forces on its traffic. Adaptive routing keeps clear of a slow link
   * between switches.
   */
  public double boundPs(int port, double bytes) {
    return adaptive && !speeds.isEmpty() && !index.isAtEdge(port)
        ? bytes * index.model(port).psPerByte()
        : busyPs(port, bytes);
  }

  Scenario scenario() {
    return scenario;
  }

  Failover failover() {
    return failover;
  }

  /** The port that a switch hashes a flow to, as {@link Router} does. */
  int hashedPort(int device, int via, int flowLabel) {
    NextHops hops = index.nextHops(device);
    int group = hops.towards(via);
    Ecmp hash = Ecmp.at(device, scenario.seed(), scenario.network().sharedSalt());
    int slot = LoadBalancer.NONE;
    for (int demand = 2; slot == LoadBalancer.NONE; demand--) {
      int least = demand;
      slot =
          hash.pick(
              NextHops.first(group),
              NextHops.count(group),
              flowLabel,
              other -> fitness(index.id(device, hops.portAt(other)), via) >= least);
    }
    return index.id(device, hops.portAt(slot));
  }

  /**
   * For a port that leads to an optical switch, the port by which its light leaves that. Any other
   * is returned as it is.
   */
  int beyondCircuit(int port) {
    Link far =
        view != null && index.topology().kind(index.peer(port)) == DeviceKind.OCS
            ? view.circuitAt(index.device(port), index.port(port))
            : null;
    if (far == null) {
      return port;
    }
    Link back = index.topology().plugged(far.peer(), far.peerPort());
    return index.id(back.peer(), back.peerPort());
  }

  /** Whether a flow that has been hashed to a port gets no further. */
  boolean endsAt(int port, int via) {
    return isDown(port)
        || (index.topology().kind(index.peer(port)) == DeviceKind.OCS && fitness(port, via) < 2);
  }

  private boolean isDown(int port) {
    return down.get(port);
  }

  /** Divides a switch's traffic evenly over the ports that lead on. */
  void spreadInFabric(int device, int via, HopVisitor visitor) {
    NextHops hops = index.nextHops(device);
    int group = hops.towards(via);
    int first = NextHops.first(group);
    int end = first + NextHops.count(group);
    int usable = end - first;
    for (int slot = first; slot < end && view != null; slot++) {
      usable -= fitness(index.id(device, hops.portAt(slot)), via) == 2 ? 0 : 1;
    }
    double share = 1.0 / usable;
    for (int slot = first; slot < end; slot++) {
      int port = index.id(device, hops.portAt(slot));
      if (usable == end - first || fitness(port, via) == 2) {
        int last = beyondCircuit(port);
        if (last != port) {
          visitor.visit(port, -1, share);
        }
        visitor.visit(last, index.peer(last), share);
      }
    }
  }

  /**
   * Divides traffic in a routed domain over its dimension-order paths or, if it has none or a link
   * is dead, its shortest paths.
   */
  void spreadInDomain(int device, int dst, HopVisitor visitor) {
    ScaleUpDomain domain = index.topology().domainOf(dst);
    int vertex = domain.vertexOf(device);
    long ways =
        domain
            .lattice()
            .filter(lattice -> lattice.isWhole() && view == null)
            .map(lattice -> lattice.waysBetween(vertex, domain.vertexOf(dst)))
            .orElse(0L);
    long shortest =
        ways == 0 ? distances.portsTowards(domain, vertex, domain.vertexOf(dst), ANY_TIME) : 0;
    int[] weights =
        IntStream.range(0, domain.graph().ports(vertex))
            .map(port -> ways == 0 ? (int) (shortest >>> port & 1) : Lattice.waysBy(ways, port))
            .toArray();
    double total = IntStream.of(weights).sum();
    for (int port = 0; port < weights.length; port++) {
      if (weights[port] > 0) {
        Link link = Objects.requireNonNull(domain.graph().link(vertex, port));
        int next = domain.deviceAt(link.peer());
        int id = index.id(device, domain.firstPort(vertex) + port);
        visitor.visit(id, next, weights[port] / total);
        if (index.peer(id) != next) {
          Link optical = index.topology().plugged(next, link.peerPort());
          visitor.visit(index.id(optical.peer(), optical.peerPort()), -1, weights[port] / total);
        }
      }
    }
  }

  /** 2 for a port that leads to a GPU's leaf, 1 for another live one, and 0 for a dead one. */
  private int fitness(int port, int via) {
    if (down.get(port)) {
      return 0;
    }
    return view == null || view.leadsOn(index.device(port), index.port(port), index.peer(port), via)
        ? 2
        : 1;
  }
}
