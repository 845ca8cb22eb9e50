package weft.routing;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.fault.LinkState;
import weft.topology.Graph;
import weft.topology.Link;
import weft.topology.ScaleUpDomain;

/** Shortest paths through scale-up domains, avoiding the links that are known to be dead. */
public final class MeshDistances {
  private static final int KEPT_DISTANCES = 32 << 20;

  private final HealthTimeline health;
  private final ControlPlane controlPlane;

  /** It is not saved with a run. */
  private transient @Nullable Cache<CacheKey, short[]> distances;

  private record CacheKey(ScaleUpDomain domain, int target, long asOfPs) {}

  public MeshDistances(HealthTimeline health, ControlPlane controlPlane) {
    this.health = health;
    this.controlPlane = controlPlane;
  }

  /** The ports of the vertex that begin a shortest path, as bits; 0 if the target is cut off. */
  public long portsTowards(ScaleUpDomain domain, int vertex, int target, long nowPs) {
    Graph graph = domain.graph();
    Reachability view = controlPlane.viewAt(nowPs);
    if (view == null && domain.lattice().isEmpty()) {
      return graph.portsTowards(vertex, graph.distancesTo(target), Graph.Usable.ALL);
    }
    long asOfPs = view == null ? Long.MIN_VALUE : view.atPs();
    Graph.Usable usable =
        (from, port) -> {
          Link link = Objects.requireNonNull(graph.link(from, port));
          return view == null
              || (isUp(domain, from, port, view)
                  && isUp(domain, link.peer(), link.peerPort(), view));
        };
    return graph.portsTowards(
        vertex,
        distances()
            .asMap()
            .computeIfAbsent(
                new CacheKey(domain, target, asOfPs), goal -> graph.distancesTo(target, usable)),
        usable);
  }

  /** The fault that is most likely to have cut two devices apart. */
  int faultBetween(int device, int other, long nowPs) {
    return IntStream.of(other, device)
        .flatMap(
            end ->
                health.faultyPorts(end).stream()
                    .map(port -> health.state(end, port, nowPs))
                    .filter(LinkState::down)
                    .mapToInt(LinkState::fault))
        .findFirst()
        .orElse(Fault.NONE);
  }

  private static boolean isUp(ScaleUpDomain domain, int vertex, int port, Reachability view) {
    return view.isUsable(domain.deviceAt(vertex), domain.firstPort(vertex) + port);
  }

  private Cache<CacheKey, short[]> distances() {
    if (distances == null) {
      distances =
          CacheBuilder.newBuilder()
              .concurrencyLevel(1)
              .maximumWeight(KEPT_DISTANCES)
              .<CacheKey, short[]>weigher((goal, left) -> left.length + Byte.MAX_VALUE)
              .build();
    }
    return distances;
  }
}
