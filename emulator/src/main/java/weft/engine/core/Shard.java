package weft.engine.core;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.congestion.RateControl;
import weft.device.Device;
import weft.device.DeviceFactory;
import weft.device.LinkModels;
import weft.engine.path.PortRow;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.engine.recovery.JobStanding;
import weft.event.BusyMeters;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.EventScheduler;
import weft.event.FaultImpacts;
import weft.event.MessageLogs;
import weft.event.ShardContext;
import weft.event.TrafficCounters;
import weft.fault.Cable;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.port.Port;
import weft.program.ProgramSource;
import weft.scenario.spec.Scenario;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.units.Time;
import weft.workload.core.PlacedJob;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.RoundGates;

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
  private final ShardDevices devices;
  private final Window window;
  private final List<Object> given;
  private final ChunkPool chunks = new ChunkPool();
  private final TrafficCounters counters = new TrafficCounters();
  private final FaultImpacts impacts = new FaultImpacts();
  private final MessageLogs logs = new MessageLogs();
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
  private final boolean skipsRounds;

  /** 0 to leave them to the number of GPUs. */
  private final int pathEntries;

  private ProgressLog progress = new ProgressLog();
  private ProgramSource programs = gpu -> Optional.empty();
  private long roundEndPs;

  /**
   * A {@code live} shard may be given faults while it runs. A device is spawned on its first event.
   */
  public Shard(RunPlan plan, Partition partition, int index, boolean live, DeviceHost host) {
    this.topology = plan.topology();
    this.partition = partition;
    this.index = index;
    this.given = given(plan, partition, host);

    Scenario scenario = plan.scenario();
    LinkModels links = new LinkModels(scenario.cluster(), scenario.network(), plan.largestChunks());
    chunksByPhase = plan.chunksByPhase();
    meters = links.meters();
    long nodeWindowPs = Math.min(links.shortestDelayPs(), Window.LONGEST_PS);
    switchWindowPs =
        roundDown(Math.min(links.shortestFabricDelayPs(), Window.LONGEST_PS), nodeWindowPs);
    roundPs = roundDown(links.shortestFabricDelayPs(), switchWindowPs);
    stopAtPs = scenario.engine().stopAt().map(Time::ps).orElse(Time.NEVER_PS);
    skipsRounds = plan.skipsRounds();
    pathEntries = scenario.engine().pathEntries().orElse(0);

    nodes = new DeviceGroup(nodeWindowPs);
    switches = new DeviceGroup(switchWindowPs);
    outbox = new Outbox(chunks, partition.shards());

    HealthTimeline health = new HealthTimeline(topology, scenario.faults());
    ShardContext context =
        new ShardContext(
            this, chunks, counters, impacts, logs, topology.gpus(), links.fabricDelayPs());
    deviceFactory = new DeviceFactory(scenario, links, health, context, live);
    devices =
        new ShardDevices(
            topology, partition, index, chunks, deviceFactory.ports(), host, this::make);
    window = new Window(devices.count());
    faultScheduler =
        new FaultScheduler(
            topology, health, scenario.recovery().repairedLocallyAfterPs(), this::holds);
    faultScheduler.set(scenario.faults(), 0);

    job = new JobAttempts(scenario, health, plan.workload());
  }

  /** Gives every device its actor now. */
  public void spawnAll() {
    devices.spawnAll();
  }

  /** Begins the job's first attempt. */
  public void start() {
    counters.gpuProgressPs = new long[jobs().size() > 1 ? topology.gpus() : 0];
    begin(job.current());
  }

  /**
   * Starts other programs on some GPUs, in place of the job. They get only a share of some ports.
   */
  public void start(
      BitSet gpus, ProgramSource source, Map<Cable, Double> freeShares, long startPs) {
    deviceFactory.narrow(freeShares);
    programs = source;
    startOn(IntStream.of(expect(gpus, startPs)), startPs, 0);
  }

  /** Wakes the programs of some GPUs at a time after the last round. */
  public void wake(BitSet gpus, long atPs, long token) {
    counters.progressPs = atPs;
    gpus.stream().filter(this::holds).forEach(gpu -> wake(gpu, atPs, token));
  }

  /** Wakes the program of one of this shard's GPUs. */
  public void wake(int gpu, long atPs, long token) {
    counters.noteProgress(gpu, atPs);
    enqueue(atPs, gpu, gpu, Event.of(Event.WAKE, 0, token));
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

  /** Where each job's ranks in this shard stand. */
  public List<JobStanding> standings() {
    return JobStanding.ofEach(jobs(), progress.ranks(), counters, this::holds);
  }

  public List<PlacedJob> jobs() {
    return job.jobs();
  }

  /** What a run that skips rounds needs of this shard. */
  public ShardInsight insight() {
    return new ShardInsight(counters, impacts, meters, devices::made);
  }

  public boolean holds(int device) {
    return partition.shardOf(device) == index;
  }

  /** One of its devices that has had an event. */
  public Device device(int id) {
    return devices.at(partition.indexOf(id));
  }

  public RoundGates gates() {
    return progress.gates();
  }

  /** Only {@link #recover} may change them. */
  public JobAttempts attempts() {
    return job;
  }

  /** Applies the job's policy to a stall. Returns whether the run goes on. */
  public boolean recover(AttemptEnd end) {
    List<Integer> gpus = jobs().get(end.job()).gpus();
    if (!job.recover(end)) {
      return false;
    }
    // A stall can fall inside the round that has just been run.
    gpus.stream()
        .filter(gpu -> holds(gpu) && !end.phaseOver())
        .forEach(
            gpu ->
                enqueue(
                    Math.max(end.atPs(), roundEndPs),
                    gpu,
                    gpu,
                    Event.of(Event.STOP, 0, end.stalled() ? 0 : Event.PLANNED)));
    job.current().turn().ifPresentOrElse(this::turnJob, () -> begin(job.current()));
    return true;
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
    nodes.runUntil(endPs, window, devices);
    switches.runUntil(endPs, window, devices);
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
    return new PortSampler(
        topology,
        devices.made(),
        this::counters,
        untilPs -> RankSums.of(progress.ranks(), job, untilPs));
  }

  public int devices() {
    return devices.count();
  }

  /** Hands on this round's events for other shards. */
  void send(Outbox.Carrier carrier) {
    outbox.send(carrier);
  }

  /** Schedules the events of another shard's batch. */
  void accept(LongArrayList batch) {
    outbox.unpack(batch, this::enqueue);
  }

  @Override
  public long nowPs() {
    return window.nowPs();
  }

  @Override
  public void schedule(long atPs, int device, long event) {
    int running = window.running();
    int sender = devices.idAt(running);
    if (window.contains(atPs)) {
      if (device != sender || atPs < nowPs()) {
        throw tooSoon(atPs, device);
      }
      window.addOwn(atPs, sender, event);
    } else if (device == sender) {
      groupOf(device).enqueue(atPs, running, sender, event);
    } else if (partition.shardOf(device) == index) {
      enqueue(atPs, device, sender, event);
    } else if (atPs >= roundEndPs) {
      outbox.add(partition.shardOf(device), atPs, device, sender, event);
    } else {
      throw tooSoon(atPs, device);
    }
  }

  /** All its state between two rounds. */
  byte[] save() {
    return StateCodec.write(this, given);
  }

  /** The shard that was saved. The plan may have more faults, none of which has begun. */
  public static Shard restore(byte[] saved, RunPlan plan, Partition partition, DeviceHost host) {
    Shard shard = StateCodec.read(saved, given(plan, partition, host), Shard.class);
    shard.setFaults(plan.scenario().faults());
    return shard;
  }

  /** What every member has of its own. */
  private static List<Object> given(RunPlan plan, Partition partition, DeviceHost host) {
    return Stream.concat(plan.parts().stream(), Stream.of(partition, host, RateControl.NONE))
        .toList();
  }

  public long chunkHops() {
    return counters.chunkHops;
  }

  /** A copy of its totals. */
  public TrafficCounters counters() {
    TrafficCounters copy = new TrafficCounters();
    copy.add(counters);
    return copy;
  }

  /** The shard's part of the result, when the last progress anywhere was at {@code endPs}. */
  public ShardReport report(long endPs, boolean stalled) {
    List<BufferWait> waits = new ArrayList<>();
    LongArrayList portRows = new LongArrayList();
    boolean routed = topology.isRouted();
    SortedMap<Integer, Device> made = devices.made();
    for (Map.Entry<Integer, Device> device : made.entrySet()) {
      int id = device.getKey();
      if (stalled) {
        waits.addAll(BufferWait.at(chunks, id, device.getValue().ports()));
      }
      for (Port port : device.getValue().ports().views()) {
        port.meterQueue(endPs);
        if (port.sentWireBytes() + port.maxQueueBytes() == 0) {
          continue;
        }
        if (routed || !topology.plugged(id, port.index()).medium().isScaleUp()) {
          counters.maxQueueBytes = Math.max(counters.maxQueueBytes, port.maxQueueBytes());
          PortRow.of(id, port).pack(portRows);
        } else {
          counters.busiestNvLinkPs = Math.max(counters.busiestNvLinkPs, port.healthyBusyPs());
        }
      }
    }
    return new ShardReport(
        counters(),
        made.size(),
        new ArrayList<>(progress.ranks()),
        progress.packedFlows(),
        progress.packedSpans(),
        portRows.toLongArray(),
        impacts.impacts(),
        impacts.brokenConnections(),
        waits,
        meters,
        logs.packed(),
        new ArrayList<>(),
        null);
  }

  private void begin(Attempt attempt) {
    progress = new ProgressLog(new RoundGates(skipsRounds));
    programs = attempt.programs(topology, progress);
    impacts.clearBrokenConnections();
    deviceFactory.setChunks(chunksByPhase.get(attempt.progress().phase()));
    long startPs = Math.max(attempt.startPs(), roundEndPs);
    attempt
        .rewiring()
        .ifPresent(
            rewiring ->
                rewire(attempt.slice().orElseThrow(), Math.max(rewiring.atPs(), roundEndPs)));
    startOn(IntStream.of(expect(attempt.members(), startPs)), startPs, attempt.number());
  }

  private void startOn(IntStream gpus, long atPs, int attempt) {
    gpus.forEach(gpu -> enqueue(atPs, gpu, gpu, Event.of(Event.START, 0, attempt)));
  }

  /** The ranks of a job that is given up stay unfinished, so the run ends as stalled. */
  private void turnJob(Attempt.JobTurn turn) {
    Attempt attempt = job.current();
    programs = attempt.programs(topology, progress);
    BitSet gpus = new BitSet();
    turn.stopped().forEach(gpus::set);
    if (attempt.startsRanks()) {
      counters.progressPs = Math.max(counters.progressPs, attempt.startPs());
      counters.unfinishedRanks +=
          turn.started().stream().filter(this::holds).count()
              - progress.ranks().stream()
                  .filter(rank -> gpus.get(rank.rank()) && !rank.done())
                  .count();
      progress.forget(gpus);
      startOn(
          turn.started().stream().mapToInt(gpu -> gpu).filter(this::holds),
          Math.max(attempt.startPs(), roundEndPs),
          attempt.number());
    }
  }

  /** Makes the run wait for these GPUs. Returns those that are in this shard. */
  private int[] expect(BitSet gpus, long startPs) {
    int[] own = gpus.stream().filter(this::holds).toArray();
    logs.keepEach(pathEntries == 0 ? MessageLogs.entriesEach(gpus.cardinality()) : pathEntries);
    counters.progressPs = startPs;
    counters.unfinishedRanks = own.length;
    return own;
  }

  private Device make(int id) {
    return deviceFactory.device(id, own -> programs.programFor(own));
  }

  private void rewire(Slice slice, long atPs) {
    deviceFactory.setSlice(slice);
    devices.ids().forEach(id -> enqueue(atPs, id, id, Event.of(Event.REWIRE, 0, 0)));
  }

  private DeviceGroup groupOf(int device) {
    return partition.isFabricSwitch(device) ? switches : nodes;
  }

  private void enqueue(long atPs, int device, int sender, long event) {
    groupOf(device).enqueue(atPs, partition.indexOf(device), sender, event);
  }

  private IllegalStateException tooSoon(long atPs, int device) {
    return new IllegalStateException(
        "device "
            + devices.idAt(window.running())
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
