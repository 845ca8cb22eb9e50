package weft.topology;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.ScenarioSource;

/** Clusters from a few keys, and what a walk over their wiring finds. */
final class Built {
  private Built() {}

  static ClusterSpec cluster(String preset, String keys) {
    String text = "cluster { preset = " + preset + "\n" + keys + " }, workload.type = none";
    return ScenarioReader.read(new ScenarioSource("test", text, List.of()), List.of()).cluster();
  }

  static IntStream devices(Topology topology, DeviceKind kind) {
    return IntStream.range(topology.first(kind), topology.first(kind) + topology.count(kind));
  }

  /** The single links from some devices to those of a kind. */
  static int links(Topology topology, IntStream from, DeviceKind to) {
    return from.boxed()
        .flatMap(topology::links)
        .filter(link -> topology.kind(link.peer()) == to)
        .mapToInt(Link::width)
        .sum();
  }

  /** Their line rates in sum, in GB/s. */
  static double gbs(ClusterSpec cluster, IntStream from, Predicate<Link> which) {
    return from.boxed()
        .flatMap(cluster.topology()::links)
        .filter(which)
        .mapToDouble(link -> link.width() * cluster.speedOf(link.medium()).gigabytesPerSecond())
        .sum();
  }

  /** The links from a GPU to every device, or -1. A circuit of the pod's slice is one. */
  static int[] distances(Topology topology, int from, Predicate<Link> usable) {
    int[] distance = new int[topology.devices()];
    Arrays.fill(distance, -1);
    distance[from] = 0;
    for (Deque<Integer> queue = new ArrayDeque<>(List.of(from)); !queue.isEmpty(); ) {
      int device = queue.remove();
      topology
          .links(device)
          .filter(usable)
          .map(link -> throughOcs(topology, link))
          .filter(link -> link != null && distance[link.peer()] < 0)
          .forEach(
              link -> {
                distance[link.peer()] = distance[device] + 1;
                queue.add(link.peer());
              });
    }
    return distance;
  }

  private static Link throughOcs(Topology topology, Link link) {
    if (topology.kind(link.peer()) != DeviceKind.OCS) {
      return link;
    }
    int out =
        ((OpticalPod) topology)
            .circuits(link.peer(), topology.slice().orElseThrow())[link.peerPort()];
    return out < 0 ? null : topology.link(link.peer(), out);
  }
}
