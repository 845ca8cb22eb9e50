package weft.engine.core;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import weft.engine.plan.RunPlan;
import weft.topology.DeviceKind;
import weft.topology.Topology;

/**
 * Which shard holds each device. A node is never split, so no NVLink crosses shards. Nodes are
 * assigned round-robin, in the largest groups that give every shard several. So few links cross
 * shards, and a phase that uses only part of the cluster still loads all shards.
 */
public final class Partition {
  private static final int UNITS_PER_SHARD = 8;

  private final int shards;
  private final int firstSwitch;
  private final short[] shardOf;
  private final int[] indexInGroup;

  public Partition(RunPlan plan, int shards) {
    Topology topology = plan.topology();

    this.shards = shards;
    firstSwitch = topology.first(DeviceKind.LEAF);
    shardOf = new short[topology.devices()];
    indexInGroup = new int[topology.devices()];
    int unitNodes =
        topology.nodesPerGroup().stream()
            .filter(nodes -> topology.nodes() / nodes >= UNITS_PER_SHARD * shards)
            .max(Comparator.naturalOrder())
            .orElse((topology.nodes() + shards - 1) / shards);
    int[] sizes = new int[shards];
    for (int device = 0; device < shardOf.length; device++) {
      if (device == firstSwitch) {
        Arrays.fill(sizes, 0);
      }

      int shard = topology.homeNode(device) / unitNodes % shards;
      shardOf[device] = (short) shard;
      indexInGroup[device] = sizes[shard]++;
    }
  }

  public int shards() {
    return shards;
  }

  int shardOf(int device) {
    return shardOf[device];
  }

  boolean isFabricSwitch(int device) {
    return device >= firstSwitch;
  }

  /** The device's place among its shard's fabric switches, or among its other devices. */
  int indexInGroup(int device) {
    return indexInGroup[device];
  }

  int[] devicesOf(int shard) {
    return IntStream.range(0, shardOf.length).filter(device -> shardOf[device] == shard).toArray();
  }
}
