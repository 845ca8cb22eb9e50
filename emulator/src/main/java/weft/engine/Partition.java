package weft.engine;

import java.util.stream.IntStream;
import weft.topology.Topology;

/** Which shard holds each device. Nodes are dealt out in runs, so no NVLink is ever cut. */
public final class Partition {
  private final int shards;
  private final short[] shardOf;
  private final int[] indexInShard;

  public Partition(Topology topology, int shards) {
    this.shards = shards;
    shardOf = new short[topology.devices()];
    indexInShard = new int[topology.devices()];
    int[] sizes = new int[shards];
    for (int device = 0; device < shardOf.length; device++) {
      int shard = (int) ((long) topology.homeNode(device) * shards / topology.nodes());
      shardOf[device] = (short) shard;
      indexInShard[device] = sizes[shard]++;
    }
  }

  public int shards() {
    return shards;
  }

  int shardOf(int device) {
    return shardOf[device];
  }

  int indexInShard(int device) {
    return indexInShard[device];
  }

  int[] devicesOf(int shard) {
    return IntStream.range(0, shardOf.length).filter(device -> shardOf[device] == shard).toArray();
  }
}
