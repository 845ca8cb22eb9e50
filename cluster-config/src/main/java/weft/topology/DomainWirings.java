package weft.topology;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.input.BadValueException;

/** The ways in which scale-up domains are wired. */
public final class DomainWirings {
  private final int gpus;
  private final List<List<Link>> links;

  /** A bundle of links between two GPUs. */
  public record Pair(int one, int other, int width) {}

  private DomainWirings(int gpus, int switches) {
    this.gpus = gpus;
    this.links = Stream.<List<Link>>generate(ArrayList::new).limit(gpus + switches).toList();
  }

  /** One level of switches; {@code widths} gives a GPU's links to each. */
  public static Graph switched(int gpus, List<Integer> widths) {
    return boards(gpus, widths, gpus, 0);
  }

  /**
   * Boards of GPUs, with one switch in each plane. A switch has as many uplinks as downlinks. They
   * lead to the {@code spines} of its plane or, with no spines, to the same plane's switch on each
   * other board.
   */
  public static Graph switched(int gpus, List<Integer> widths, int boardGpus, int spines) {
    int boards = gpus / boardGpus;
    if (gpus % boardGpus != 0) {
      throw new BadValueException(
          "boards of " + boardGpus + " do not make a node of " + gpus + " GPUs");
    }
    int ways = spines > 0 ? spines : boards - 1;
    if (boards > 1 && widths.stream().anyMatch(width -> boardGpus * width % ways != 0)) {
      throw new BadValueException(
          "the links up from a board's switch cannot be shared evenly among " + ways + " others");
    }
    return boards == 1 ? switched(gpus, widths) : routable(boards(gpus, widths, boardGpus, spines));
  }

  /** GPUs that are wired to each other, and forward for the rest. */
  public static Graph listed(int gpus, List<Pair> pairs) {
    DomainWirings graph = new DomainWirings(gpus, 0);
    for (Pair pair : pairs) {
      if (Math.max(pair.one(), pair.other()) >= gpus || pair.one() == pair.other()) {
        throw new BadValueException(
            pair.one()
                + "-"
                + pair.other()
                + " does not join two of the node's GPUs, 0 to "
                + (gpus - 1));
      }
      if (graph.links.get(pair.one()).stream().anyMatch(link -> link.peer() == pair.other())) {
        throw new BadValueException(
            pair.one()
                + "-"
                + pair.other()
                + " is listed twice; write two links as "
                + pair.one()
                + "-"
                + pair.other()
                + "x2");
      }
      graph.join(pair.one(), pair.other(), Medium.NVLINK, pair.width());
    }
    Graph built = routable(graph.build());
    short[] distances = built.distancesTo(0);
    for (int gpu = 0; gpu < gpus; gpu++) {
      if (distances[gpu] == Graph.NO_WAY) {
        throw new BadValueException("no links lead from GPU 0 to GPU " + gpu + "; add a pair");
      }
    }
    return built;
  }

  /** One link between every two GPUs. */
  public static Graph fullMesh(int gpus) {
    return dragonfly(gpus, gpus, 0);
  }

  /** Groups that are full meshes, whose GPUs' global links are dealt evenly to the other groups. */
  public static Graph dragonfly(int gpus, int groupGpus, int globalLinks) {
    DomainWirings graph = new DomainWirings(gpus, 0);
    for (int gpu = 0; gpu < gpus; gpu++) {
      for (int mate = gpu / groupGpus * groupGpus; mate < gpu; mate++) {
        graph.join(mate, gpu, Medium.NVLINK, 1);
      }
    }
    int others = (gpus - 1) / groupGpus;
    if (others > groupGpus * globalLinks) {
      throw new BadValueException(
          "a group's "
              + groupGpus * globalLinks
              + " global links cannot reach "
              + others
              + " other groups; raise cluster.global-links or cluster.gpus-per-node");
    }
    IntBinaryOperator owner =
        (group, link) -> group * groupGpus + link % Math.min(groupGpus, gpus - group * groupGpus);
    for (int group = 0; group < others; group++) {
      for (int link = 0; link < groupGpus * globalLinks / others * others; link++) {
        int ahead = link % others + 1;
        if (group + ahead <= others) {
          graph.join(
              owner.applyAsInt(group, link),
              owner.applyAsInt(group + ahead, link / others * others + others - ahead),
              Medium.FIBRE,
              1);
        }
      }
    }
    return routable(graph.build());
  }

  private static Graph boards(int gpus, List<Integer> widths, int boardGpus, int spines) {
    int planes = widths.size();
    int boards = gpus / boardGpus;
    DomainWirings graph = new DomainWirings(gpus, planes * (boards + spines));
    for (int gpu = 0; gpu < gpus; gpu++) {
      for (int plane = 0; plane < planes; plane++) {
        graph.join(gpu, gpus + gpu / boardGpus * planes + plane, Medium.NVLINK, widths.get(plane));
      }
    }
    for (int own = 0; own < boards * planes; own++) {
      int plane = own % planes;
      int uplinks = boardGpus * widths.get(plane);
      for (int spine = 0; spine < spines; spine++) {
        graph.join(
            gpus + own, gpus + (boards + spine) * planes + plane, Medium.FIBRE, uplinks / spines);
      }
      for (int other = plane; other < own && spines == 0; other += planes) {
        graph.join(gpus + other, gpus + own, Medium.NVLINK, uplinks / (boards - 1));
      }
    }
    return graph.build();
  }

  private static Graph routable(Graph graph) {
    int most =
        IntStream.range(0, graph.gpus() + graph.switches()).map(graph::ports).max().orElse(0);
    if (most > Graph.MOST_PORTS) {
      throw new BadValueException(
          "a device would have " + most + " neighbours, over the limit of " + Graph.MOST_PORTS);
    }
    return graph;
  }

  private void join(int one, int other, Medium medium, int width) {
    links.get(one).add(new Link(other, links.get(other).size(), medium, width));
    links.get(other).add(new Link(one, links.get(one).size() - 1, medium, width));
  }

  private Graph build() {
    return new Graph(
        gpus, links.stream().map(ports -> ports.toArray(Link[]::new)).toArray(Link[][]::new));
  }
}
