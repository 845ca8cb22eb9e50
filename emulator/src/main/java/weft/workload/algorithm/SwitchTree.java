package weft.workload.algorithm;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.topology.Link;
import weft.topology.Topology;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;
import weft.workload.schedule.Step.Effect;

/**
 * The fabric switches that sum for one rail: its leaves, and those above up to one that sees all.
 */
final class SwitchTree {
  private final Topology topology;
  private final Map<Integer, Integer> parents = new HashMap<>();
  private final Map<Integer, List<Integer>> children = new HashMap<>();

  SwitchTree(CollectiveRequest request, int rail) {
    this.topology = request.topology();
    Set<Integer> level =
        IntStream.range(0, request.nodes())
            .mapToObj(node -> node * request.width() + rail)
            .collect(Collectors.toCollection(TreeSet::new));
    while (level.size() > 1) {
      Set<Integer> above = new TreeSet<>();
      for (int device : level) {
        int parent = above(device, (double) rail / request.width());
        parents.put(device, parent);
        children.computeIfAbsent(parent, key -> new ArrayList<>()).add(device);
        above.add(parent);
      }
      level = above;
    }
  }

  Set<Integer> switches() {
    return children.keySet();
  }

  /**
   * One of a switch's two channels for this rail: the even one sums, and the odd one passes the sum
   * down.
   */
  void describe(int device, int channel, Span span, int gpuDownChannel, Step into) {
    List<Integer> below = children.getOrDefault(device, List.of());
    Integer parent = parents.get(device);
    boolean up = channel % 2 == 0;
    if (up) {
      below.forEach(child -> into.receive(child, span, Effect.REDUCE));
    }
    if (parent != null && up) {
      into.send(parent, span);
    } else if (parent != null) {
      into.receive(parent, span, Effect.COPY);
    }
    if (up == (parent == null)) {
      below.forEach(
          child -> into.send(child, child < topology.gpus() ? gpuDownChannel : channel | 1, span));
    }
  }

  /** Taking the same uplink everywhere in a tier leads to one switch; rails take different ones. */
  private int above(int device, double place) {
    if (device < topology.gpus()) {
      return topology.plugged(device, Topology.NIC_PORT).peer();
    }
    int[] peers =
        IntStream.range(0, topology.ports(device))
            .mapToObj(port -> topology.link(device, port))
            .filter(Objects::nonNull)
            .mapToInt(Link::peer)
            .filter(peer -> peer > device)
            .toArray();
    return peers[(int) (place * peers.length)];
  }
}
