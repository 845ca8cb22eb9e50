package weft.engine;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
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
 * <p>Time is cut into windows no longer than the shortest link, so within one no device can affect
 * another. A round is as many windows as fit the shortest fabric link, the only kind that is cut;
 * shards exchange events between rounds.
 */
public final class Shard implements Timeline {
  private final RunPlan plan;
  private final Partition partition;
  private final int index;
  private final int[] ids;
  private final List<Device> devices = new ArrayList<>();
  private final List<ActorRef<Batch>> actors = new ArrayList<>();
  private final ChunkPool chunks = new ChunkPool();
  private final Tally tally = new Tally();
  private final Journal journal = new Journal();
  private final Calendar calendar = new Calendar();
  private final LongArrayList entries = new LongArrayList();
  private final Window window;
  private final Outbox outbox;
  private final long windowPs;
  private final long windowsPerRound;
  private final long stopAtPs;
  private long windowStartPs;
  private long roundEndPs;
  private int running;

  /** Makes a device an actor, which must play a batch before {@code tell} returns. */
  public interface Spawner {
    ActorRef<Batch> spawn(String name, Device device);
  }

  public Shard(RunPlan plan, Partition partition, int index, Spawner spawner) {
    this.plan = plan;
    this.partition = partition;
    this.index = index;
    Scenario scenario = plan.scenario();
    Topology topology = plan.topology();
    if (topology.devices() > Window.MOST_DEVICES) {
      throw new IllegalArgumentException("over " + Window.MOST_DEVICES + " devices");
    }
    LinkModels links = new LinkModels(scenario.cluster(), scenario.network(), plan.chunks());
    windowPs = Math.min(links.shortestDelayPs(), Window.LONGEST_PS);
    windowsPerRound = links.shortestFabricDelayPs() / windowPs;
    stopAtPs = scenario.engine().stopAt().map(Time::ps).orElse(Time.NEVER_PS);
    ids = partition.devicesOf(index);
    window = new Window(ids.length);
    outbox = new Outbox(chunks, partition.shards());

    Hardware hardware = new Hardware(topology, links, scenario.seed(), this, tally);
    for (int id : ids) {
      boolean isGpu = topology.kind(id) == DeviceKind.GPU;
      Device device =
          isGpu
              ? hardware.gpu(id, plan.workload().programFor(id, journal))
              : hardware.packetSwitch(id);
      devices.add(device);
      actors.add(spawner.spawn(topology.name(id), device));
      if (isGpu) {
        file(0, id, id, Event.of(Event.START, 0, 0));
      }
    }
  }

  /**
   * A time in the first window that has an event here or in the outbox; never, if there is none.
   */
  public long nextEventPs() {
    long first = calendar.firstWindow();
    long outgoingPs = outbox.earliestPs();
    return Math.min(
        first == Calendar.NONE ? Time.NEVER_PS : first * windowPs,
        outgoingPs == Time.NEVER_PS ? outgoingPs : outgoingPs / windowPs * windowPs);
  }

  /** Runs the round that begins at {@code startPs}, the earliest event of any shard. */
  public void runRound(long startPs) {
    outbox.beginRound();
    long endWindow = startPs / windowPs + windowsPerRound;
    roundEndPs = endWindow * windowPs;
    for (long next = calendar.firstWindow();
        next < endWindow && next * windowPs < stopAtPs;
        next = calendar.firstWindow()) {
      windowStartPs = next * windowPs;
      calendar.take(next, entries);
      window.open(windowStartPs, entries);
      for (int device = window.nextDevice(); device >= 0; device = window.nextDevice()) {
        running = ids[device];
        actors.get(device).tell(window);
        window.requirePlayed();
      }
    }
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
    return window.nowPs();
  }

  @Override
  public ChunkPool chunks() {
    return chunks;
  }

  @Override
  public void schedule(long atPs, int device, long event) {
    if (atPs - windowStartPs < windowPs) {
      if (device != running || atPs < nowPs()) {
        throw tooSoon(atPs, device);
      }
      window.addOwn(Window.key(atPs - windowStartPs, running), event);
    } else if (device == running || partition.shardOf(device) == index) {
      file(atPs, device, running, event);
    } else if (atPs >= roundEndPs) {
      outbox.add(partition.shardOf(device), atPs, device, running, event);
    } else {
      throw tooSoon(atPs, device);
    }
  }

  public Tally tally() {
    return tally;
  }

  /** The shard's part of the result, with a row for each port in use if {@code withPorts}. */
  public ShardReport report(boolean withPorts) {
    Topology topology = plan.topology();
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
        actors.size(),
        new ArrayList<>(journal.ranks()),
        journal.packedFlows(),
        portRows.toLongArray());
  }

  private void file(long atPs, int device, int sender, long event) {
    long number = atPs / windowPs;
    calendar.add(
        number,
        Window.key(atPs - number * windowPs, sender),
        event,
        partition.indexInShard(device));
  }

  private IllegalStateException tooSoon(long atPs, int device) {
    return new IllegalStateException(
        "device "
            + running
            + " at "
            + nowPs()
            + " ps cannot reach device "
            + device
            + " by "
            + atPs
            + " ps");
  }
}
