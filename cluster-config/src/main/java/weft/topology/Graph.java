package weft.topology;

import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The wiring of one scale-up domain. Its vertices are its GPUs, and then its switches. */
public final class Graph {
  /** A set of ports must fit the bits of one long. */
  public static final int MOST_PORTS = Long.SIZE;

  /** The distance of what cannot be reached. */
  public static final short NO_WAY = Short.MAX_VALUE;

  private final int gpus;
  private final @Nullable Link[][] links;
  private final AtomicReferenceArray<short[]> distances;

  /** Whether the link at a port may be used. */
  public interface Usable {
    Usable ALL = (vertex, port) -> true;

    boolean test(int vertex, int port);
  }

  Graph(int gpus, @Nullable Link[][] links) {
    this.gpus = gpus;
    this.links = links;
    this.distances = new AtomicReferenceArray<>(gpus);
  }

  public int gpus() {
    return gpus;
  }

  public int switches() {
    return links.length - gpus;
  }

  public int ports(int vertex) {
    return links[vertex].length;
  }

  public @Nullable Link link(int vertex, int port) {
    return links[vertex][port];
  }

  /** Whether every switch has a link to every GPU, so that nothing needs routing. */
  public boolean isFlat() {
    return links.length == 1 || (switches() > 0 && ports(0) == switches() && ports(gpus) == gpus);
  }

  /** This graph, with only its first GPUs plugged in. */
  Graph limitedTo(int present) {
    IntPredicate absent = vertex -> vertex >= present && vertex < gpus;
    @Nullable Link[][] kept = new Link[links.length][];
    for (int vertex = 0; vertex < kept.length; vertex++) {
      kept[vertex] = new Link[ports(vertex)];
      for (int port = 0; port < ports(vertex) && !absent.test(vertex); port++) {
        Link link = link(vertex, port);
        kept[vertex][port] = link == null || absent.test(link.peer()) ? null : link;
      }
    }
    return new Graph(gpus, kept);
  }

  /** The links from each vertex to a GPU while nothing is broken. Do not change the array. */
  public short[] distancesTo(int gpu) {
    if (distances.get(gpu) == null) {
      distances.set(gpu, distancesTo(gpu, Usable.ALL));
    }
    return distances.get(gpu);
  }

  /** The distances to a GPU over the usable links. */
  public short[] distancesTo(int gpu, Usable usable) {
    short[] found = new short[links.length];
    Arrays.fill(found, NO_WAY);
    int[] queue = new int[links.length];
    int queued = 0;
    found[gpu] = 0;
    queue[queued++] = gpu;
    for (int next = 0; next < queued; next++) {
      int vertex = queue[next];
      for (int port = 0; port < ports(vertex) && (vertex == gpu || forwards(vertex)); port++) {
        Link link = link(vertex, port);
        if (link != null && found[link.peer()] == NO_WAY && usable.test(vertex, port)) {
          found[link.peer()] = (short) (found[vertex] + 1);
          queue[queued++] = link.peer();
        }
      }
    }
    return found;
  }

  /** The ports that begin a shortest path to the target of {@code distances}, as bits. */
  public long portsTowards(int vertex, short[] left, Usable usable) {
    long ports = 0;
    for (int port = 0; port < ports(vertex); port++) {
      Link link = link(vertex, port);
      if (link != null
          && left[link.peer()] == left[vertex] - 1
          && (left[link.peer()] == 0 || forwards(link.peer()))
          && usable.test(vertex, port)) {
        ports |= 1L << port;
      }
    }
    return ports;
  }

  /** The single links that leave a set of vertices. */
  int linksLeaving(IntPredicate inside) {
    return IntStream.range(0, links.length)
        .filter(inside)
        .boxed()
        .flatMap(vertex -> Stream.of(links[vertex]))
        .filter(Objects::nonNull)
        .mapToInt(link -> inside.test(link.peer()) ? 0 : link.width())
        .sum();
  }

  /** GPUs pass traffic on only where there are no switches. */
  private boolean forwards(int vertex) {
    return vertex >= gpus || switches() == 0;
  }
}
