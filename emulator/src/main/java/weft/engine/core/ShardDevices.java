package weft.engine.core;

import com.google.common.collect.ImmutableSortedMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Objects;
import java.util.SortedMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.EventBatch;
import weft.event.ReadAhead;
import weft.port.Ports;
import weft.port.QueueReadAhead;
import weft.topology.Topology;

/** The devices of one shard, by their indexes in it. Each is made when it is first needed. */
final class ShardDevices implements Window.Reader {
  /** The state of fewer devices than this stays in the cache. */
  private static final int CACHED_DEVICES = 500;

  /** With fewer than this, reading the programs ahead costs more than it saves. */
  private static final int CACHED_PROGRAMS = 2000;

  /** The first pass goes from a GPU to its program's channel, and the second on to the port. */
  private static final int DEPTH_PER_PASS = 3;

  private static final int PASSES = 2;

  private final Topology topology;
  private final int[] ids;

  /** GPUs come first, and fabric switches after all other devices. */
  private final int gpus;

  private final int firstSwitch;
  private final @Nullable Device[] devices;
  private final int[] firstPorts;
  private final ChunkPool chunks;
  private final Ports ports;
  private final QueueReadAhead queues;
  private final IntArrayList busy = new IntArrayList();
  private final DeviceHost host;
  private final Maker maker;

  private int spawned;

  /** Makes the device of a number. */
  interface Maker {
    Device make(int id);
  }

  ShardDevices(
      Topology topology,
      Partition partition,
      int shard,
      ChunkPool chunks,
      Ports ports,
      DeviceHost host,
      Maker maker) {
    this.topology = topology;
    this.ids = partition.devicesOf(shard);
    this.firstSwitch = (int) IntStream.of(ids).filter(id -> !partition.isFabricSwitch(id)).count();
    this.devices = new Device[ids.length];

    this.chunks = chunks;
    this.ports = ports;
    this.queues = new QueueReadAhead(ports);
    this.firstPorts = new int[ids.length];
    this.gpus = (int) IntStream.of(ids).filter(id -> id < topology.gpus()).count();
    this.host = host;
    this.maker = maker;
  }

  int count() {
    return ids.length;
  }

  int idAt(int index) {
    return ids[index];
  }

  Device at(int index) {
    return Objects.requireNonNull(devices[index]);
  }

  IntStream ids() {
    return IntStream.of(ids);
  }

  /** Those that have been made, by their numbers. */
  SortedMap<Integer, Device> made() {
    ImmutableSortedMap.Builder<Integer, Device> made = ImmutableSortedMap.naturalOrder();
    for (int index = 0; index < ids.length; index++) {
      Device device = devices[index];
      if (device != null) {
        made.put(ids[index], device);
      }
    }
    return made.buildOrThrow();
  }

  /** Gives every device an actor, in the order that keeps neighbours together in memory. */
  void spawnAll() {
    ports.reserve(IntStream.of(ids).map(topology::ports).sum());
    IntStream.range(0, ids.length).forEach(this::spawn);
  }

  void tell(int index, EventBatch batch) {
    host.tell(index, batch);
  }

  private void spawn(int index) {
    Device device = Objects.requireNonNullElseGet(devices[index], () -> maker.make(ids[index]));
    devices[index] = device;
    firstPorts[index] = device.ports().first();
    spawned++;
    host.spawn(index, topology.name(ids[index]), device);
  }

  @Override
  public void readAhead(int[] indexes, long[] events, int from, int to, long windowPs) {
    busy.clear();
    for (int at = from; at < to; at++) {
      if (at == from || indexes[at] != indexes[at - 1]) {
        busy.add(indexes[at]);
        if (devices[indexes[at]] == null) {
          spawn(indexes[at]);
        }
      }
    }
    if (spawned < CACHED_DEVICES) {
      return;
    }
    boolean inNodes = indexes[from] < firstSwitch;
    readRows(indexes, events, from, to, inNodes);
    host.readAhead(busy.elements(), busy.size());
    for (int at = from; at < to; at++) {
      if (Event.kind(events[at]) == Event.PORT_FREE && indexes[at] >= gpus) {
        queues.add(portOf(indexes[at], events[at]), windowPs);
      }
    }
    queues.read();
    for (int pass = 1; pass <= PASSES && inNodes && spawned >= CACHED_PROGRAMS; pass++) {
      for (int at = from; at < to; at++) {
        at(indexes[at]).readAhead(pass * DEPTH_PER_PASS, events[at]);
      }
    }
  }

  /**
   * An event that has no chunk or port reads the first row, which spares a branch that cannot be
   * predicted.
   */
  private void readRows(int[] indexes, long[] events, int from, int to, boolean inNodes) {
    long sum = inNodes ? chunks.touchFree(to - from) : 0;
    for (int at = from; at < to; at++) {
      int chunk = Event.carriesChunk(events[at]) ? Event.chunk(events[at]) : 0;
      sum += chunks.touchHeader(chunk) + (inNodes ? chunks.touchBody(chunk) : 0);
    }
    for (int at = from; at < to; at++) {
      boolean atPort =
          Event.hasPort(events[at])
              && (indexes[at] >= gpus || Event.kind(events[at]) != Event.CHUNK);
      sum += ids[indexes[at]] + ports.touch(atPort ? portOf(indexes[at], events[at]) : 0);
    }
    ReadAhead.touch(sum);
  }

  private int portOf(int index, long event) {
    return ports.at(firstPorts[index], Event.port(event));
  }
}
