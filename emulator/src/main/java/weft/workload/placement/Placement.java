package weft.workload.placement;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Ints;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.topology.DeviceKind;
import weft.topology.Topology;

/**
 * The devices that some ranks run on. NVSwitches go where the GPUs of their node go, and other
 * devices keep their numbers.
 */
public final class Placement {
  private final Topology topology;
  private final int[] gpus;
  private final Supplier<Int2IntOpenHashMap> ranks = Suppliers.memoize(this::ranksByGpu);
  private final int firstNvSwitch;
  private final int switchesPerNode;

  /**
   * The GPU of rank 0, if the others follow it in order; otherwise negative. It spares two tables.
   */
  private final int firstOfRange;

  /** {@code gpus} has the GPU of each rank. */
  public Placement(Topology topology, List<Integer> gpus) {
    this.topology = topology;
    this.gpus = Ints.toArray(gpus);
    firstOfRange =
        !gpus.isEmpty()
                && IntStream.range(0, gpus.size())
                    .allMatch(rank -> this.gpus[rank] == this.gpus[0] + rank)
            ? this.gpus[0]
            : -1;
    firstNvSwitch = topology.first(DeviceKind.NVSWITCH);
    switchesPerNode = topology.nvSwitchesPerNode();
  }

  /**
   * Whether the ranks fill nodes, each in the order of its GPUs. Only the last node may be partly
   * theirs.
   */
  public boolean keepsNodes() {
    int width = topology.gpusPerNode();
    return !topology.isDirect()
        && IntStream.range(0, gpus.length)
            .allMatch(
                rank ->
                    gpus[rank]
                        == topology.nodeOf(gpus[rank - rank % width]) * width + rank % width);
  }

  /**
   * Whether the ranks follow each other, in no more nodes, groups of leaves and pods than they have
   * to.
   */
  public boolean isPacked() {
    return firstOfRange >= 0
        && Stream.concat(Stream.of(1), topology.nodesPerGroup().stream())
            .mapToLong(nodes -> (long) nodes * topology.gpusPerNode())
            .allMatch(
                size -> (firstOfRange % size + gpus.length - 1) / size == (gpus.length - 1) / size);
  }

  /**
   * The ranks in each node, if they span nodes and all have equally many; otherwise a full node's.
   */
  public int width() {
    IntUnaryOperator nodeOf = rank -> topology.nodeOf(gpus[rank]);
    int inFirst =
        (int)
            IntStream.range(0, gpus.length)
                .takeWhile(rank -> nodeOf.applyAsInt(rank) == nodeOf.applyAsInt(0))
                .count();
    boolean even =
        !topology.isDirect()
            && inFirst < gpus.length
            && gpus.length % inFirst == 0
            && IntStream.range(0, gpus.length)
                .allMatch(
                    rank -> nodeOf.applyAsInt(rank) == nodeOf.applyAsInt(rank - rank % inFirst))
            && IntStream.of(gpus).map(topology::nodeOf).distinct().count() == gpus.length / inFirst;
    return even ? inFirst : topology.gpusPerNode();
  }

  /** The device that the ranks mean by a number. */
  public int deviceOf(int peer) {
    if (peer < firstNvSwitch) {
      return gpuOf(peer);
    }
    return isNvSwitch(peer) ? moved(peer, gpuOf(firstGpuAt(peer))) : peer;
  }

  /**
   * The number by which the ranks know a device; negative for a GPU or an NVSwitch that is not
   * theirs.
   */
  public int numberOf(int device) {
    if (device < firstNvSwitch) {
      return rankOn(device);
    }
    if (!isNvSwitch(device)) {
      return device;
    }
    int rank = rankOn(firstGpuAt(device));
    return rank < 0 ? rank : moved(device, rank);
  }

  private boolean isNvSwitch(int device) {
    return device - firstNvSwitch < topology.count(DeviceKind.NVSWITCH);
  }

  private int firstGpuAt(int nvSwitch) {
    return (nvSwitch - firstNvSwitch) / switchesPerNode * topology.gpusPerNode();
  }

  private int moved(int nvSwitch, int toGpu) {
    return firstNvSwitch
        + topology.nodeOf(toGpu) * switchesPerNode
        + (nvSwitch - firstNvSwitch) % switchesPerNode;
  }

  private Int2IntOpenHashMap ranksByGpu() {
    Int2IntOpenHashMap byGpu = new Int2IntOpenHashMap(gpus.length);
    byGpu.defaultReturnValue(-1);
    IntStream.range(0, gpus.length).forEach(rank -> byGpu.put(gpus[rank], rank));
    return byGpu;
  }

  private int gpuOf(int rank) {
    return firstOfRange < 0 ? gpus[rank] : firstOfRange + rank;
  }

  private int rankOn(int gpu) {
    if (firstOfRange < 0) {
      return ranks.get().get(gpu);
    }
    return gpu >= firstOfRange && gpu - firstOfRange < gpus.length ? gpu - firstOfRange : -1;
  }
}
