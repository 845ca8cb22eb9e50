package weft.engine.recovery;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import weft.topology.Topology;

/** Chooses the GPUs on which a stalled job starts again. */
final class Replacement {
  private Replacement() {}

  /**
   * Whole nodes come first, so that consecutive ranks still share a node as the algorithms expect.
   */
  static List<Integer> shrunk(Topology topology, List<Integer> gpus, BitSet usable) {
    Map<Integer, List<Integer>> byNode =
        gpus.stream()
            .filter(usable::get)
            .collect(Collectors.groupingBy(topology::nodeOf, TreeMap::new, Collectors.toList()));
    return byNode.values().stream()
        .sorted(Comparator.comparingInt(node -> -node.size()))
        .flatMap(List::stream)
        .toList();
  }

  /** Each lost rank moves to a GPU that no job holds; one that finds none is left out. */
  static List<Integer> withSpares(List<Integer> gpus, BitSet usable, BitSet held) {
    Iterator<Integer> spares = usable.stream().filter(gpu -> !held.get(gpu)).iterator();
    List<Integer> moved = new ArrayList<>();
    for (int gpu : gpus) {
      if (usable.get(gpu) || spares.hasNext()) {
        moved.add(usable.get(gpu) ? gpu : spares.next());
      }
    }
    return moved;
  }
}
