package weft.engine;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import weft.device.ChunkSizes;
import weft.device.Device;
import weft.device.Hardware;
import weft.device.LinkModels;
import weft.event.Batch;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Incidents;
import weft.event.Meters;
import weft.event.Site;
import weft.event.Tally;
import weft.event.Timeline;
import weft.fault.Fault;
import weft.fault.Health;
import weft.job.Attempt;
import weft.job.Job;
import weft.job.Stall;
import weft.plan.RunPlan;
import weft.port.Port;
import weft.program.ProgramSource;
import weft.scenario.Scenario;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.CollectiveWorkload;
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

  /** Those that have been spawned, by their numbers. */
  private final SortedMap<Integer, Device> devices = new TreeMap<>();

  private final Spawner spawner;
  private final Mirror mirror;
  private final Cast.Books books;

  private final ChunkPool chunks = new ChunkPool();
  private final Tally tally = new Tally();
  private final Incidents incidents = new Incidents();
  private final Job job;
  private final Meters meters;
  private final List<ChunkSizes> chunksByPhase;
  private final Hardware hardware;
  private final FaultClock faultClock;
  private final Outbox outbox;
  private final DeviceGroup nodes;
  private final DeviceGroup switches;
  private final long switchWindowPs;
  private final long roundPs;
  private final long stopAtPs;
  private DeviceGroup active;
  private Cast.Director director = Cast.Director.EVERY_RANK;
  private Journal journal = new Journal();
  private ProgramSource programs = gpu -> Optional.empty();
  private long roundEndPs;

  /** Makes a device an actor, which must play a batch before {@code tell} returns. */
  public interface Spawner {
    ActorRef<Batch> spawn(String name, Device device);
  }

  /**
   * A {@code live} shard may be given faults while it runs. A device is spawned on its first event.
   */
  public Shard(RunPlan plan, Partition partition, int index, boolean live, Spawner spawner) {
    this.topology = plan.topology();
    this.partition = partition;
    this.index = index;
    this.spawner = spawner;
    mirror = new Mirror(topology, plan.mirroredRails(), devices);

    Scenario scenario = plan.scenario();
    LinkModels links = new LinkModels(scenario.cluster(), scenario.network(), plan.largestChunks());
    chunksByPhase = plan.chunksByPhase();
    meters = links.meters();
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
            chunks,
            true,
            this::spawn);
    switches =
        new DeviceGroup(
            IntStream.of(ids).filter(partition::isFabricSwitch).toArray(),
            switchWindowPs,
            chunks,
            false,
            this::spawn);
    active = nodes;
    outbox = new Outbox(chunks, partition.shards());

    Health health = new Health(topology, scenario.faults());
    Site site = new Site(this, chunks, tally, incidents, topology.gpus(), links.fabricDelayPs());
    hardware = new Hardware(scenario, links, health, site, live);
    faultClock =
        new FaultClock(
            topology,
            scenario.recovery().repairedLocallyAfterPs(),
            device -> partition.shardOf(device) == index);
    faultClock.set(scenario.faults(), 0);
    books = new Cast.Books(site, meters, health);
    job = new Job(scenario, health, plan.workload());
  }

  /** Spawns every device now, in the order that keeps neighbours together in memory. */
  public void spawnAll() {
    nodes.spawnAll();
    switches.spawnAll();
  }

  /** Begins the job's first attempt. */
  public void start(Cast.Director ofAttempts) {
    director = ofAttempts;
    begin(job.current());
  }

  /** Where this shard stands. Events in its outbox count as its own. */
  public Pulse pulse() {
    long earliestPs =
        Math.min(
            Math.min(outbox.earliestPs(), faultClock.nextPs()),
            Math.min(nodes.nextWindowPs(), switches.nextWindowPs()));
    return new Pulse(
        earliestPs == Time.NEVER_PS ? earliestPs : roundDown(earliestPs, switchWindowPs),
        tally.progressPs,
        tally.unfinishedRanks,
        tally.inFlightBytes());
  }

  /** The repetitions that every rank in this shard has finished in the current attempt. */
  public long finishedByAll() {
    boolean repeats = job.current().workload() instanceof CollectiveWorkload;
    return repeats
        ? journal.ranks().stream().mapToLong(Journal.RankRow::finished).min().orElse(Long.MAX_VALUE)
        : 0;
  }

  public boolean hasNextPhase() {
    return job.hasNextPhase();
  }

  /** Applies the job's policy to a stall. Returns whether the run goes on. */
  public boolean recover(Stall stall) {
    boolean restarts = job.recover(stall);
    if (restarts) {
      begin(job.current());
    }
    return restarts;
  }

  public List<Stall> stalls() {
    return job.stalls();
  }

  /** Runs the round that begins at {@code startPs}, the earliest that any shard asks for. */
  public void runRound(long startPs) {
    outbox.beginRound();
    roundEndPs = startPs + roundPs;
    long endPs =
        roundEndPs <= stopAtPs
            ? roundEndPs
            : roundDown(stopAtPs + switchWindowPs - 1, switchWindowPs);
    faultClock.ringUntil(roundEndPs, this::file);
    active = nodes;
    nodes.runUntil(endPs);
    active = switches;
    switches.runUntil(endPs);
  }

  /** Nothing before this time can be changed any more. */
  public long roundEndPs() {
    return roundEndPs;
  }

  /** Takes a list of faults that differs from the last only from {@link #roundEndPs} on. */
  public void setFaults(List<Fault> faults) {
    hardware.setFaults(faults);
    faultClock.set(faults, roundEndPs);
  }

  /** A new probe on this shard's devices. */
  public Probe probe() {
    return new Probe(mirror, ids, tally, () -> journal);
  }

  public int devices() {
    return ids.length;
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

  public long chunkHops() {
    return tally.chunkHops;
  }

  /** A copy of its totals. */
  public Tally tally() {
    return mirror.of(tally);
  }

  /** The shard's part of the result, when the last progress anywhere was at {@code endPs}. */
  public ShardReport report(long endPs, boolean stalled) {
    List<Wait> waits = new ArrayList<>();
    LongArrayList portRows = new LongArrayList();
    boolean routed = topology.isRouted();
    for (Map.Entry<Integer, Device> device : devices.entrySet()) {
      int id = device.getKey();
      if (stalled) {
        waits.addAll(Wait.at(chunks, id, device.getValue().ports()));
      }
      device.getValue().ports().forEach(port -> port.meterQueue(endPs));
      for (Mirror.Image image : mirror.portsOf(id)) {
        Port port = image.counters();
        if (port.sentWireBytes() + port.maxQueueBytes() == 0) {
          continue;
        }
        if (routed || !topology.plugged(id, image.port()).medium().isScaleUp()) {
          tally.maxQueueBytes = Math.max(tally.maxQueueBytes, port.maxQueueBytes());
          PortRow.pack(image, portRows);
        } else {
          tally.busiestNvLinkPs = Math.max(tally.busiestNvLinkPs, port.healthyBusyPs());
        }
      }
    }
    return new ShardReport(
        tally(),
        devices.size(),
        new ArrayList<>(journal.ranks()),
        journal.packedFlows(),
        journal.packedSpans(),
        portRows.toLongArray(),
        incidents.tolls(),
        incidents.breaks(),
        waits,
        mirror.of(meters));
  }

  private void begin(Attempt attempt) {
    journal = new Journal();
    Cast cast = director.cast(attempt, journal, books);
    programs =
        device ->
            device < topology.gpus() && !cast.gpus().get(device)
                ? Optional.empty()
                : cast.programs().programFor(device);
    incidents.forgetBreaks();
    hardware.setChunks(chunksByPhase.get(attempt.stage().phase()));
    // A stall can fall inside the round that has just been run.
    long startPs = Math.max(attempt.startPs(), roundEndPs);
    attempt
        .rewiring()
        .ifPresent(
            rewiring ->
                rewire(attempt.slice().orElseThrow(), Math.max(rewiring.atPs(), roundEndPs)));
    tally.progressPs = startPs;
    int[] own = cast.gpus().stream().filter(gpu -> partition.shardOf(gpu) == index).toArray();
    tally.unfinishedRanks = own.length;
    // The GPUs of the attempt before have to stop, too.
    (attempt.number() == 0
            ? IntStream.of(own)
            : IntStream.of(ids).filter(id -> id < topology.gpus()))
        .forEach(gpu -> file(startPs, gpu, gpu, Event.of(Event.START, 0, attempt.number())));
  }

  private ActorRef<Batch> spawn(int id) {
    Device device = hardware.device(id, own -> programs.programFor(own));
    devices.put(id, device);
    return spawner.spawn(topology.name(id), device);
  }

  private void rewire(Slice slice, long atPs) {
    hardware.setSlice(slice);
    IntStream.of(ids).forEach(id -> file(atPs, id, id, Event.of(Event.REWIRE, 0, 0)));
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
