package weft.workload.algorithm;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.topology.Graph;
import weft.topology.Lattice;
import weft.topology.Link;
import weft.topology.ScaleUpDomain;

/** Finds the rings that a domain's own links make, where GPUs are wired to each other. */
public final class RingFinder {
  /** Enough to find every ring of a DGX-1 many times over. */
  private static final int MOST_TRIES = 200_000;

  /** The recursion is as deep as all rings are long. */
  private static final int MOST_LINKS_USED = 1024;

  private final int gpus;
  private final int[][] freeLinks;
  private final int wanted;
  private final List<Integer> path = new ArrayList<>();
  private List<Integer> best = List.of();
  private int tries;

  private RingFinder(Graph graph, int gpus) {
    this.gpus = gpus;
    freeLinks = new int[gpus][gpus];
    for (int gpu = 0; gpu < gpus; gpu++) {
      for (int port = 0; port < graph.ports(gpu); port++) {
        Link link = graph.link(gpu, port);
        if (link != null && link.peer() < gpus) {
          freeLinks[gpu][link.peer()] += link.width();
        }
      }
    }
    wanted =
        Math.min(
            MOST_LINKS_USED / gpus,
            Stream.of(freeLinks).mapToInt(links -> IntStream.of(links).sum()).min().orElse(0));
  }

  /**
   * Orders of a domain's first ranks. In a node: as many as share no direction of a link, as NCCL
   * searches for them. Through a direct network: one that goes from neighbour to neighbour, and its
   * reverse. None where there are switches, or no ring.
   */
  public static List<List<Integer>> of(ScaleUpDomain domain, int ranks, boolean direct) {
    if (domain.graph().switches() > 0 || ranks < 2) {
      return List.of();
    }
    if (direct) {
      List<Integer> snake =
          IntStream.range(0, ranks)
              .boxed()
              .sorted(
                  Comparator.comparingInt(
                      rank ->
                          domain.lattice().map(lattice -> alongSnake(lattice, rank)).orElse(rank)))
              .toList();
      return List.of(snake, Lists.reverse(snake));
    }
    RingFinder search = new RingFinder(domain.graph(), ranks);
    search.extend(0);
    return Lists.partition(search.best, ranks);
  }

  /** The path reverses its direction in each row and each layer. */
  private static int alongSnake(Lattice lattice, int rank) {
    int position = 0;
    for (int dimension = Lattice.DIMENSIONS - 1; dimension >= 0; dimension--) {
      int side = lattice.shape().get(dimension);
      int coordinate = lattice.coordinate(rank, dimension);
      position = position * side + (position % 2 == 0 ? coordinate : side - 1 - coordinate);
    }
    return position;
  }

  /** Each ring begins at GPU 0, and the next begins when it has come back there. */
  private void extend(int gpu) {
    if (gpu == 0 && path.size() > best.size()) {
      best = List.copyOf(path);
    }
    path.add(gpu);
    int ringStart = (path.size() - 1) / gpus * gpus;
    for (int ahead = 1;
        ahead < gpus && best.size() < wanted * gpus && tries < MOST_TRIES;
        ahead++) {
      int next = (gpu + ahead) % gpus;
      if (freeLinks[gpu][next] > 0
          && (path.size() % gpus == 0
              ? next == 0
              : !path.subList(ringStart, path.size()).contains(next))) {
        tries++;
        freeLinks[gpu][next]--;
        extend(next);
        freeLinks[gpu][next]++;
      }
    }
    path.remove(path.size() - 1);
  }
}
