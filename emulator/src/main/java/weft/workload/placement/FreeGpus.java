package weft.workload.placement;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.input.BadValueException;
import weft.input.Words;
import weft.topology.Topology;

/** The GPUs that no job has yet. A job of whole nodes gets whole nodes. */
public final class FreeGpus {
  private final Topology topology;
  private final BitSet free = new BitSet();
  private final Random random;

  /** How a job's GPUs are picked. */
  public enum Strategy {
    PACKED,
    RANDOM,
    TOPOLOGY_AWARE
  }

  public FreeGpus(Topology topology, int gpus, long seed) {
    this.topology = topology;
    this.random = new Random(seed);
    free.set(0, gpus);
  }

  /** Throws {@link BadValueException}, and takes none, unless all of them are free. */
  public List<Integer> take(List<Integer> gpus) {
    for (int at = 0; at < gpus.size(); at++) {
      if (!free.get(gpus.get(at))) {
        release(gpus.subList(0, at));
        throw new BadValueException(
            "gpu/" + gpus.get(at) + " is taken already, or not in the cluster");
      }
      free.clear(gpus.get(at));
    }
    return gpus;
  }

  public List<Integer> take(int count, Strategy placement) {
    if (count % topology.gpusPerNode() == 0) {
      return take(count, placement, topology.gpusPerNode());
    }
    return takeRuns(free.stream().boxed().toList(), 1, count, placement, "");
  }

  /** Whether so many GPUs are free in rows of {@code width}, one in a node. */
  public boolean holds(int count, int width) {
    return count % width == 0
        && IntStream.range(0, topology.nodes())
                .filter(node -> firstOfRun(node, width).isPresent())
                .count()
            >= count / width;
  }

  /** Takes the first {@code width} free GPUs in a row of each of some nodes. */
  public List<Integer> take(int count, Strategy placement, int width) {
    List<Integer> firsts =
        IntStream.range(0, topology.nodes())
            .flatMap(node -> firstOfRun(node, width).stream())
            .boxed()
            .toList();
    return takeRuns(
        firsts,
        width,
        count,
        placement,
        width < topology.gpusPerNode()
            ? " at " + width + " a node"
            : width > 1 ? " in whole nodes" : "");
  }

  private OptionalInt firstOfRun(int node, int width) {
    int start = node * topology.gpusPerNode();
    return IntStream.rangeClosed(start, start + topology.gpusPerNode() - width)
        .filter(gpu -> free.get(gpu, gpu + width).cardinality() == width)
        .findFirst();
  }

  private List<Integer> takeRuns(
      List<Integer> offered, int width, int count, Strategy placement, String where) {
    List<Integer> firsts = new ArrayList<>(offered);
    if (firsts.size() < count / width) {
      throw new BadValueException(
          "only "
              + Words.count((long) firsts.size() * width)
              + " GPUs are left"
              + where
              + "; raise cluster.gpus");
    }

    if (placement == Strategy.RANDOM) {
      Collections.shuffle(firsts, random);
    }
    return take(
        (placement == Strategy.TOPOLOGY_AWARE ? underFewestLeaves(firsts, count / width) : firsts)
            .stream()
                .limit(count / width)
                .flatMap(first -> IntStream.range(first, first + width).boxed())
                .toList());
  }

  /**
   * Takes the leaves with the most free GPUs first, and for the remainder the smallest leaf that
   * holds it.
   */
  private List<Integer> underFewestLeaves(List<Integer> firsts, int count) {
    List<List<Integer>> leaves =
        new ArrayList<>(
            firsts.stream()
                .collect(Collectors.groupingBy(this::leafOf, TreeMap::new, Collectors.toList()))
                .values());
    leaves.sort(Comparator.comparingInt(leaf -> -leaf.size()));
    List<Integer> picked = new ArrayList<>();
    int next = 0;
    while (leaves.get(next).size() < count - picked.size()) {
      picked.addAll(leaves.get(next++));
    }
    picked.addAll(
        leaves.stream()
            .skip(next)
            .filter(leaf -> leaf.size() >= count - picked.size())
            .min(Comparator.comparingInt(List::size))
            .orElseThrow());
    return picked;
  }

  /** The leaf of the first GPU of its node; without a fabric, the node. */
  private int leafOf(int gpu) {
    int first = gpu - gpu % topology.gpusPerNode();
    return topology.nicPorts() == 0
        ? first
        : topology.plugged(topology.nicOwner(first), Topology.NIC_PORT).peer();
  }

  /** The GPUs that are still free, in order. */
  public List<Integer> rest() {
    return free.stream().boxed().toList();
  }

  public void release(List<Integer> gpus) {
    gpus.forEach(free::set);
  }

  public int count() {
    return free.cardinality();
  }

  public boolean isFree(int gpu) {
    return free.get(gpu);
  }
}
