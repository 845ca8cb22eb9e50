package weft.routing;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.util.Objects;
import java.util.stream.IntStream;
import weft.fault.Fault;
import weft.fault.Health;
import weft.fault.LinkState;
import weft.topology.Domain;
import weft.topology.Graph;
import weft.topology.Link;

/** The shortest ways through scale-up domains, round the links that are known to be dead. */
public final class MeshMap {
  private static final int KEPT_DISTANCES = 32 << 20;

  private final Health health;
  private final ControlPlane knowledge;
  private final Cache<Goal, short[]> distances =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumWeight(KEPT_DISTANCES)
          .<Goal, short[]>weigher((goal, left) -> left.length + Byte.MAX_VALUE)
          .build();

  private record Goal(Domain domain, int target, long asOfPs) {}

  public MeshMap(Health health, ControlPlane knowledge) {
    this.health = health;
    this.knowledge = knowledge;
  }

  /** A bit for each port of the vertex that begins one; none if the target is cut off. */
  long portsTowards(Domain domain, int vertex, int target, long nowPs) {
    Graph graph = domain.graph();
    Reachability view = knowledge.viewAt(nowPs);
    if (view == null && domain.lattice().isEmpty()) {
      return graph.portsTowards(vertex, graph.distancesTo(target), Graph.Usable.ALL);
    }
    long asOfPs = view == null ? Long.MIN_VALUE : view.atPs();
    Graph.Usable usable =
        (from, port) -> {
          Link link = Objects.requireNonNull(graph.link(from, port));
          return isUp(domain, from, port, asOfPs)
              && isUp(domain, link.peer(), link.peerPort(), asOfPs);
        };
    return graph.portsTowards(
        vertex,
        distances
            .asMap()
            .computeIfAbsent(
                new Goal(domain, target, asOfPs), goal -> graph.distancesTo(target, usable)),
        usable);
  }

  /** The fault that is most likely to have cut two devices apart. */
  int blame(int device, int other, long nowPs) {
    return IntStream.of(other, device)
        .flatMap(
            end ->
                health.struckPorts(end).stream()
                    .map(port -> health.state(end, port, nowPs))
                    .filter(LinkState::down)
                    .mapToInt(LinkState::fault))
        .findFirst()
        .orElse(Fault.NONE);
  }

  private boolean isUp(Domain domain, int vertex, int port, long ps) {
    return !health.down(domain.deviceAt(vertex), domain.firstPort(vertex) + port, ps);
  }
}
