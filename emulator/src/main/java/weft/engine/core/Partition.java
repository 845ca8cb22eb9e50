package weft.engine.core;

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
  private static final int SHARD_BITS = 9;

  private final int shards;
  private final int firstSwitch;

  /** For each device, its index in its shard and then that shard, so that one load gives both. */
  private final int[] places;

  public Partition(RunPlan plan, int shards) {
    Topology topology = plan.topology();

    this.shards = shards;
    firstSwitch = topology.first(DeviceKind.LEAF);
    places = new int[topology.devices()];
    int unitNodes =
        topology.nodesPerGroup().stream()
            .filter(nodes -> topology.nodes() / nodes >= UNITS_PER_SHARD * shards)
            .max(Comparator.naturalOrder())
            .orElse((topology.nodes() + shards - 1) / shards);
    int[] sizes = new int[shards];
    for (int device = 0; device < places.length; device++) {
      int shard = topology.homeNode(device) / unitNodes % shards;
      places[device] = sizes[shard]++ << SHARD_BITS | shard;
    }
  }

  public int shards() {
    return shards;
  }

  int shardOf(int device) {
    return places[device] & ((1 << SHARD_BITS) - 1);
  }

  boolean isFabricSwitch(int device) {
    return device >= firstSwitch;
  }

  /** The device's place among those of its shard. */
  int indexOf(int device) {
    return places[device] >>> SHARD_BITS;
  }

  int[] devicesOf(int shard) {
    return IntStream.range(0, places.length).filter(device -> shardOf(device) == shard).toArray();
  }
}
