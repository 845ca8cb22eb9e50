package weft.engine.core;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import weft.device.Device;
import weft.device.DeviceFactory;
import weft.device.LinkModels;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.event.BusyMeters;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.EventBatch;
import weft.event.EventScheduler;
import weft.event.FaultImpacts;
import weft.event.ShardContext;
import weft.event.TrafficCounters;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.port.Port;
import weft.program.ProgramSource;
import weft.scenario.spec.Scenario;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.units.Time;
import weft.workload.core.ProgressLog;

/**
 * The devices of one shard, and their clock.
 *
 * <p>Time is cut into windows so short that no device can affect another within one: an NVLink hop
 * for GPUs and NVSwitches, a fabric hop for the switches. A round is as many switch windows as fit
 * in the latency of a fabric link. Only fabric links cross shards, so shards need to exchange
 * events only between rounds.
 */
public final class Shard implements EventScheduler {
  private final Topology topology;
  private final Partition partition;
  private final int index;
  private final int[] ids;

  /** The devices that have been spawned, by their numbers. */
  private final SortedMap<Integer, Device> devices = new TreeMap<>();

  private final Spawner spawner;
  private final RailMirror mirror;
  private final ProgramAssignment.ShardState shardState;

  private final ChunkPool chunks = new ChunkPool();
  private final TrafficCounters counters = new TrafficCounters();
  private final FaultImpacts impacts = new FaultImpacts();
  private final JobAttempts job;
  private final BusyMeters meters;
  private final List<ChunkSizes> chunksByPhase;
  private final DeviceFactory deviceFactory;
  private final FaultScheduler faultScheduler;
  private final Outbox outbox;
  private final DeviceGroup nodes;
  private final DeviceGroup switches;
  private final long switchWindowPs;
  private final long roundPs;
  private final long stopAtPs;
  private DeviceGroup active;
  private ProgramAssignment.Assigner assigner = ProgramAssignment.Assigner.EVERY_RANK;
  private ProgressLog progress = new ProgressLog();
  private ProgramSource programs = gpu -> Optional.empty();
  private long roundEndPs;

  /** Makes a device an actor, which must play a batch before {@code tell} returns. */
  public interface Spawner {
    ActorRef<EventBatch> spawn(String name, Device device);
  }

  /**
   * A {@code live} shard may be given faults while it runs. A device is spawned on its first event.
   */
  public Shard(RunPlan plan, Partition partition, int index, boolean live, Spawner spawner) {
    this.topology = plan.topology();
    this.partition = partition;
    this.index = index;
    this.spawner = spawner;
    mirror = new RailMirror(topology, plan.mirroredRails(), devices);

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

    HealthTimeline health = new HealthTimeline(topology, scenario.faults());
    ShardContext context =
        new ShardContext(this, chunks, counters, impacts, topology.gpus(), links.fabricDelayPs());
    deviceFactory = new DeviceFactory(scenario, links, health, context, live);
    faultScheduler =
        new FaultScheduler(
            topology,
            scenario.recovery().repairedLocallyAfterPs(),
            device -> partition.shardOf(device) == index);
    faultScheduler.set(scenario.faults(), 0);
    shardState = new ProgramAssignment.ShardState(context, meters, health);
    job = new JobAttempts(scenario, health, plan.workload());
  }

  /** Spawns every device now, in the order that keeps neighbours together in memory. */
  public void spawnAll() {
    nodes.spawnAll();
    switches.spawnAll();
  }

  /** Begins the job's first attempt. */
  public void start(ProgramAssignment.Assigner programAssigner) {
    assigner = programAssigner;
    begin(job.current());
  }

  /** Where this shard stands. Events in its outbox count as its own. */
  public ShardStatus status() {
    long earliestPs =
        Math.min(
            Math.min(outbox.earliestPs(), faultScheduler.nextPs()),
            Math.min(nodes.nextWindowPs(), switches.nextWindowPs()));
    return new ShardStatus(
        earliestPs == Time.NEVER_PS ? earliestPs : roundDown(earliestPs, switchWindowPs),
        counters.progressPs,
        counters.unfinishedRanks,
        counters.inFlightBytes());
  }

  /** The repetitions that every rank in this shard has finished in the current attempt. */
  public long finishedByAll() {
    return progress.ranks().stream()
        .mapToLong(job.current().workload()::repetitionsDone)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  public boolean hasNextPhase() {
    return job.hasNextPhase();
  }

  /** Applies the job's policy to a stall. Returns whether the run goes on. */
  public boolean recover(AttemptEnd end) {
    boolean restarts = job.recover(end);
    if (restarts) {
      begin(job.current());
    }
    return restarts;
  }

  public List<AttemptEnd> attemptEnds() {
    return job.ends();
  }

  /** Runs the round that begins at {@code startPs}, the earliest that any shard asks for. */
  public void runRound(long startPs) {
    outbox.beginRound();
    roundEndPs = startPs + roundPs;
    long endPs =
        roundEndPs <= stopAtPs
            ? roundEndPs
            : roundDown(stopAtPs + switchWindowPs - 1, switchWindowPs);
    faultScheduler.scheduleUntil(roundEndPs, this::enqueue);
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
    deviceFactory.setFaults(faults);
    faultScheduler.set(faults, roundEndPs);
  }

  /** A new sampler of this shard's ports. */
  public PortSampler sampler() {
    return new PortSampler(mirror, ids, counters, () -> progress);
  }

  public int devices() {
    return ids.length;
  }

  /** This round's events for another shard. */
  public long[] takeBatchFor(int shard) {
    return outbox.take(shard);
  }

  /** Schedules the events of another shard's batch. */
  public void accept(long[] batch) {
    outbox.unpack(batch, this::enqueue);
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
      enqueue(atPs, device, sender, event);
    } else if (atPs >= roundEndPs) {
      outbox.add(partition.shardOf(device), atPs, device, sender, event);
    } else {
      throw tooSoon(atPs, device);
    }
  }

  public long chunkHops() {
    return counters.chunkHops;
  }

  /** A copy of its totals. */
  public TrafficCounters counters() {
    return mirror.of(counters);
  }

  /** The shard's part of the result, when the last progress anywhere was at {@code endPs}. */
  public ShardReport report(long endPs, boolean stalled) {
    List<BufferWait> waits = new ArrayList<>();
    LongArrayList portRows = new LongArrayList();
    boolean routed = topology.isRouted();
    for (Map.Entry<Integer, Device> device : devices.entrySet()) {
      int id = device.getKey();
      if (stalled) {
        waits.addAll(BufferWait.at(chunks, id, device.getValue().ports()));
      }
      device.getValue().ports().forEach(port -> port.meterQueue(endPs));
      for (RailMirror.MirroredPort mirrored : mirror.portsOf(id)) {
        Port port = mirrored.counters();
        if (port.sentWireBytes() + port.maxQueueBytes() == 0) {
          continue;
        }
        if (routed || !topology.plugged(id, mirrored.port()).medium().isScaleUp()) {
          counters.maxQueueBytes = Math.max(counters.maxQueueBytes, port.maxQueueBytes());
          PortRow.pack(mirrored, portRows);
        } else {
          counters.busiestNvLinkPs = Math.max(counters.busiestNvLinkPs, port.healthyBusyPs());
        }
      }
    }
    return new ShardReport(
        counters(),
        devices.size(),
        new ArrayList<>(progress.ranks()),
        progress.packedFlows(),
        progress.packedSpans(),
        portRows.toLongArray(),
        impacts.impacts(),
        impacts.brokenConnections(),
        waits,
        mirror.of(meters));
  }

  private void begin(Attempt attempt) {
    progress = new ProgressLog();
    ProgramAssignment assignment = assigner.assign(attempt, progress, shardState);
    programs =
        device ->
            device < topology.gpus() && !assignment.gpus().get(device)
                ? Optional.empty()
                : assignment.programs().programFor(device);
    impacts.clearBrokenConnections();
    deviceFactory.setChunks(chunksByPhase.get(attempt.progress().phase()));
    // A stall can fall inside the round that has just been run.
    long startPs = Math.max(attempt.startPs(), roundEndPs);
    attempt
        .rewiring()
        .ifPresent(
            rewiring ->
                rewire(attempt.slice().orElseThrow(), Math.max(rewiring.atPs(), roundEndPs)));
    counters.progressPs = startPs;
    int[] own = assignment.gpus().stream().filter(gpu -> partition.shardOf(gpu) == index).toArray();
    counters.unfinishedRanks = own.length;
    // The GPUs of the attempt before have to stop, too.
    (attempt.number() == 0
            ? IntStream.of(own)
            : IntStream.of(ids).filter(id -> id < topology.gpus()))
        .forEach(gpu -> enqueue(startPs, gpu, gpu, Event.of(Event.START, 0, attempt.number())));
  }

  private ActorRef<EventBatch> spawn(int id) {
    Device device = deviceFactory.device(id, own -> programs.programFor(own));
    devices.put(id, device);
    return spawner.spawn(topology.name(id), device);
  }

  private void rewire(Slice slice, long atPs) {
    deviceFactory.setSlice(slice);
    IntStream.of(ids).forEach(id -> enqueue(atPs, id, id, Event.of(Event.REWIRE, 0, 0)));
  }

  private DeviceGroup groupOf(int device) {
    return partition.isFabricSwitch(device) ? switches : nodes;
  }

  private void enqueue(long atPs, int device, int sender, long event) {
    groupOf(device).enqueue(atPs, partition.indexInGroup(device), sender, event);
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
