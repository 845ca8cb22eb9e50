package weft.engine;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import weft.device.Device;
import weft.device.Hardware;
import weft.device.LinkModels;
import weft.event.Batch;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Tally;
import weft.event.Timeline;
import weft.plan.RunPlan;
import weft.port.Port;
import weft.scenario.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.Journal;

/**
 * The devices of one shard, and their clock.
 *
 * <p>Time is cut into windows so short that no device can affect another within one: an NVLink hop
 * for GPUs and NVSwitches, a fabric hop for the switches. A round is as many of the latter as fit a
 * fabric link, the only kind that is cut; shards exchange events between rounds.
 */
public final class Shard implements Timeline {
  private final Topology topology;
  private final Partition partition;
  private final int index;
  private final int[] ids;
  private final List<Device> devices = new ArrayList<>();
  private final ChunkPool chunks = new ChunkPool();
  private final Tally tally = new Tally();
  private final Journal journal = new Journal();
  private final Outbox outbox;
  private final DeviceGroup nodes;
  private final DeviceGroup switches;
  private final long switchWindowPs;
  private final long roundPs;
  private final long stopAtPs;
  private DeviceGroup active;
  private long roundEndPs;

  /** Makes a device an actor, which must play a batch before {@code tell} returns. */
  public interface Spawner {
    ActorRef<Batch> spawn(String name, Device device);
  }

  public Shard(RunPlan plan, Partition partition, int index, Spawner spawner) {
    this.topology = plan.topology();
    this.partition = partition;
    this.index = index;
    if (topology.devices() > Window.MOST_DEVICES) {
      throw new IllegalArgumentException("over " + Window.MOST_DEVICES + " devices");
    }
    Scenario scenario = plan.scenario();
    LinkModels links = new LinkModels(scenario.cluster(), scenario.network(), plan.chunks());
    long nodeWindowPs = Math.min(links.shortestDelayPs(), Window.LONGEST_PS);
    switchWindowPs =
        roundDown(Math.min(links.shortestFabricDelayPs(), Window.LONGEST_PS), nodeWindowPs);
    roundPs = roundDown(links.shortestFabricDelayPs(), switchWindowPs);
    stopAtPs = scenario.engine().stopAt().map(Time::ps).orElse(Time.NEVER_PS);
    ids = partition.devicesOf(index);
    nodes =
        new DeviceGroup(
            IntStream.of(ids).filter(id -> !partition.isFabricSwitch(id)).toArray(),
            nodeWindowPs,
            chunks);
    switches =
        new DeviceGroup(
            IntStream.of(ids).filter(partition::isFabricSwitch).toArray(), switchWindowPs, chunks);
    active = nodes;
    outbox = new Outbox(chunks, partition.shards());

    Hardware hardware = new Hardware(topology, links, scenario.seed(), this, tally);
    for (int id : ids) {
      boolean isGpu = topology.kind(id) == DeviceKind.GPU;
      Device device =
          isGpu
              ? hardware.gpu(id, plan.workload().programFor(id, journal))
              : hardware.packetSwitch(id);
      devices.add(device);
      groupOf(id).add(spawner.spawn(topology.name(id), device));
      if (isGpu) {
        file(0, id, id, Event.of(Event.START, 0, 0));
      }
    }
  }

  /**
   * Where the next round would begin for the events here and in the outbox; never, if there are
   * none.
   */
  public long nextRoundPs() {
    long earliestPs =
        Math.min(outbox.earliestPs(), Math.min(nodes.nextWindowPs(), switches.nextWindowPs()));
    return earliestPs == Time.NEVER_PS ? earliestPs : roundDown(earliestPs, switchWindowPs);
  }

  /**
   * Runs the round that begins at {@code startPs}, the least {@link #nextRoundPs} of all shards.
   */
  public void runRound(long startPs) {
    outbox.beginRound();
    roundEndPs = startPs + roundPs;
    long endPs =
        roundEndPs <= stopAtPs
            ? roundEndPs
            : roundDown(stopAtPs + switchWindowPs - 1, switchWindowPs);
    active = nodes;
    nodes.runUntil(endPs);
    active = switches;
    switches.runUntil(endPs);
  }

  /** This round's events for another shard. */
  public long[] takeBatchFor(int shard) {
    return outbox.take(shard);
  }

  /** Files the events of another shard's batch. */
  public void accept(long[] batch) {
    outbox.unpack(batch, this::file);
  }

  @Override
  public long nowPs() {
    return active.nowPs();
  }

  @Override
  public ChunkPool chunks() {
    return chunks;
  }

  @Override
  public void schedule(long atPs, int device, long event) {
    int sender = active.running();
    if (active.inRunningWindow(atPs)) {
      if (device != sender || atPs < nowPs()) {
        throw tooSoon(atPs, device);
      }
      active.addOwn(atPs, event);
    } else if (partition.shardOf(device) == index) {
      file(atPs, device, sender, event);
    } else if (atPs >= roundEndPs) {
      outbox.add(partition.shardOf(device), atPs, device, sender, event);
    } else {
      throw tooSoon(atPs, device);
    }
  }

  public Tally tally() {
    return tally;
  }

  /** The shard's part of the result, with a row for each port in use if {@code withPorts}. */
  public ShardReport report(boolean withPorts) {
    LongArrayList portRows = new LongArrayList();
    for (int i = 0; i < ids.length; i++) {
      for (Port port : devices.get(i).ports()) {
        if (port.sentWireBytes() > 0
            && Objects.requireNonNull(topology.link(ids[i], port.index())).medium()
                == Medium.FABRIC) {
          tally.maxQueueBytes = Math.max(tally.maxQueueBytes, port.maxQueueBytes());
          if (withPorts) {
            PortRow.pack(ids[i], port, portRows);
          }
        }
      }
    }
    return new ShardReport(
        tally,
        devices.size(),
        new ArrayList<>(journal.ranks()),
        journal.packedFlows(),
        portRows.toLongArray());
  }

  private DeviceGroup groupOf(int device) {
    return partition.isFabricSwitch(device) ? switches : nodes;
  }

  private void file(long atPs, int device, int sender, long event) {
    groupOf(device).file(atPs, partition.indexInGroup(device), sender, event);
  }

  private IllegalStateException tooSoon(long atPs, int device) {
    return new IllegalStateException(
        "device "
            + active.running()
            + " at "
            + nowPs()
            + " ps cannot reach device "
            + device
            + " by "
            + atPs
            + " ps");
  }

  private static long roundDown(long ps, long multiplePs) {
    return ps / multiplePs * multiplePs;
  }
}
