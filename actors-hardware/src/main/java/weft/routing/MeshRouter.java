package weft.routing;

import org.jspecify.annotations.Nullable;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Hash;
import weft.event.ShardContext;
import weft.port.DevicePorts;
import weft.port.Ports;
import weft.topology.Lattice;
import weft.topology.ScaleUpDomain;

/**
 * Picks the outputs of one device in a routed scale-up domain. A mesh or torus uses dimension-order
 * routing until a chunk meets a hole or a dead link. From there, and in any other graph, the chunk
 * takes a shortest path. A set of ports is a bit mask.
 *
 * <p>A chunk enters each dimension in the last lane, continues in the middle lane, and uses the
 * first lane after the dateline. So no cycle of buffers can form. Traffic that is on a ring also
 * has priority over traffic that enters it, which keeps a saturated torus from jamming. In other
 * graphs a chunk moves up one lane at each hop.
 */
public final class MeshRouter {
  public static final int LANES = 3;
  public static final int ENTRY_LANE = LANES - 1;

  /**
   * A longer way is charged this share of a buffer more, so that traffic in flight does not pass
   * for a queue.
   */
  private static final double BIAS = 0.25;

  private final ShardContext context;
  private final int device;
  private final Ports ports;
  private final DevicePorts own;
  private final MeshDistances distances;
  private final long salt;
  private ScaleUpDomain domain;
  private @Nullable Lattice lattice;
  private int vertex;
  private int firstPort;
  private long knownDown;
  private long picks;

  /** From the last search: how many dimension-order paths begin at each port, or 0 for a detour. */
  private long ways;

  public MeshRouter(
      ShardContext context,
      int device,
      DevicePorts own,
      MeshDistances distances,
      ScaleUpDomain domain,
      long salt) {
    this.context = context;
    this.device = device;
    this.ports = own.all();
    this.own = own;
    this.distances = distances;
    this.salt = salt;
    this.domain = domain;
    join(domain);
  }

  /** Sets the domain that the device routes in. The device may be outside it. */
  public void join(ScaleUpDomain joined) {
    domain = joined;
    lattice = joined.lattice().orElse(null);
    vertex = joined.vertexOf(device);
    firstPort = joined.firstPort(vertex);
  }

  /** Whether one of the device's ports is a scale-up link. */
  public boolean has(int port) {
    return port >= firstPort
        && port < firstPort + (lattice == null ? domain.graph().ports(vertex) : Lattice.PORTS);
  }

  /** The port of the lowest bit. */
  public int portOf(long set) {
    return own.at(firstPort + Long.numberOfTrailingZeros(set));
  }

  /** The lowest port that is plugged in. */
  public long anyPort() {
    long set = 1;
    while (!ports.isPlugged(portOf(set))) {
      set <<= 1;
    }
    return set;
  }

  public void setKnownDown(int port, boolean down) {
    long bit = 1L << (ports.index(port) - firstPort);
    knownDown = down ? knownDown | bit : knownDown & ~bit;
  }

  /** The ports by which a new chunk may leave for a GPU. */
  public long firstHops(int dst) {
    return search(dst, 0);
  }

  /**
   * A random GPU of a third group, through which a chunk could reach another group of a dragonfly;
   * negative if the draw gives none.
   */
  public int drawWaypoint(int dst, int groupGpus) {
    int waypoint = LoadBalancer.below(domain.graph().gpus(), Hash.of(salt, picks++));
    int group = waypoint / groupGpus;
    return group == device / groupGpus
            || group == dst / groupGpus
            || device / groupGpus == dst / groupGpus
        ? -1
        : waypoint;
  }

  /**
   * Whether the way through a waypoint promises less waiting than the shortest, as UGAL judges it:
   * by the backlog at the first hop times the hops.
   */
  public boolean isQuicker(long byWaypoint, int waypoint, long shortest, int dst) {
    int hops = domain.hops(device, dst);
    int longHops = domain.hops(device, waypoint) + domain.hops(waypoint, dst);
    return leastBacklogBytes(shortest) * hops
        > (leastBacklogBytes(byWaypoint) + BIAS * ports.grantedBytes(portOf(shortest))) * longHops;
  }

  private double leastBacklogBytes(long set) {
    long least = Long.MAX_VALUE;
    for (long left = set; left != 0; left &= left - 1) {
      least = Math.min(least, ports.backlogBytes(portOf(left)));
    }
    return (double) least;
  }

  /** Starts a chunk on the way that {@link #firstHops} has just found. */
  public void begin(int chunk) {
    context.chunks().set(chunk, ChunkField.CLASS, ENTRY_LANE);
    context.chunks().set(chunk, ChunkField.BOUNCES, ways == 0 ? 1 : 0);
  }

  /** The output for a chunk that is passing through; {@link Ports#NONE} if it has nowhere to go. */
  public int route(int chunk, int ingress) {
    ChunkPool chunks = context.chunks();
    long set =
        search(
            chunks.getInt(chunk, ChunkField.VIA),
            chunks.has(chunk, ChunkField.BOUNCES) ? Lattice.PORTS : ports.index(ingress) / 2 * 2);
    chunks.set(chunk, ChunkField.BOUNCES, ways == 0 ? 1 : 0);
    if (Long.bitCount(set) <= 1) {
      return set == 0 ? Ports.NONE : portOf(set);
    }
    return ways == 0 ? leastBusy(set) : drawn(set);
  }

  /** The lane in which a chunk may go on; negative if any lane could close a cycle. */
  public int laneAfter(int lane, int in, int out) {
    if (lattice == null) {
      return lane - 1;
    }
    if (ports.index(out) != (ports.index(in) ^ 1)) {
      return ports.index(out) / 2 > ports.index(in) / 2 ? ENTRY_LANE : -1;
    }
    int onward = Math.min(lane, ENTRY_LANE - 1);
    return lattice.isDateline(vertex, ports.index(in)) ? onward - 1 : onward;
  }

  public int faultTowards(int dst) {
    return distances.faultBetween(device, dst, context.nowPs());
  }

  /**
   * The ports towards {@code dst}. Dimension-order paths that begin before {@code fromPort} are
   * left out.
   */
  private long search(int dst, int fromPort) {
    int target = domain.vertexOf(dst);
    if (target == ScaleUpDomain.OUTSIDE || vertex == ScaleUpDomain.OUTSIDE) {
      return 0;
    }
    long set = 0;
    if (lattice != null) {
      ways = lattice.waysBetween(vertex, target);
      for (int port = fromPort; port < Lattice.PORTS; port++) {
        set |=
            Lattice.waysBy(ways, port) > 0 && lattice.graph().link(vertex, port) != null
                ? 1L << port
                : 0;
      }
    }
    if ((set & ~knownDown) != 0) {
      return set & ~knownDown;
    }
    ways = 0;
    return distances.portsTowards(domain, vertex, target, context.nowPs());
  }

  /**
   * Picks each shortest path with equal probability, which loads the dimensions of a twisted torus
   * equally.
   */
  private int drawn(long set) {
    int total = 0;
    for (long left = set; left != 0; left &= left - 1) {
      total += Lattice.waysBy(ways, Long.numberOfTrailingZeros(left));
    }
    long left = set;
    for (int way = LoadBalancer.below(total, Hash.of(salt, picks++)); ; left &= left - 1) {
      way -= Lattice.waysBy(ways, Long.numberOfTrailingZeros(left));
      if (way < 0) {
        return portOf(left);
      }
    }
  }

  /** Ties are broken at random, or all devices would prefer the same neighbour. */
  private int leastBusy(long set) {
    int start = LoadBalancer.below(Long.bitCount(set), Hash.of(salt, picks++));
    int best = portOf(set);
    long bestPs = Long.MAX_VALUE;
    int position = 0;
    for (long left = set; left != 0; left &= left - 1, position++) {
      long freePs = Math.max(context.nowPs(), ports.drainedAtPs(portOf(left)));
      if (freePs < bestPs || (freePs == bestPs && position <= start)) {
        best = portOf(left);
        bestPs = freePs;
      }
    }
    return best;
  }
}
