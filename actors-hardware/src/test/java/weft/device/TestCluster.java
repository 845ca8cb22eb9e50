package weft.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.IntStream;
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
import weft.program.Encoding;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.topology.Link;
import weft.topology.Topology;
import weft.transport.ChunkSizes;

/**
 * A whole cluster's devices on one plain event queue, with no actors, windows or shards. Unless a
 * test says otherwise, it is a fat tree of 400 Gb/s links of 1 us, with chunks of one 4 KiB packet.
 */
public final class TestCluster implements EventScheduler {
  public static final long US = 1_000_000;
  public static final int PACKET_BYTES = 4096;

  /** A packet with its 64 bytes of headers, at 400 Gb/s. */
  public static final long PACKET_PS = 83_200;

  private static final long LONGEST_RUN_PS = 100_000 * US;

  private final Scenario scenario;
  private final Topology topology;
  private final ShardContext context;
  private final DeviceFactory factory;
  private final Map<Integer, Device> devices = new HashMap<>();
  private final List<Flow> flows = new ArrayList<>();
  private final Queue<Due> due =
      new PriorityQueue<>(Comparator.comparingLong(Due::atPs).thenComparingLong(Due::order));
  private long scheduled;
  private long nowPs;

  private record Due(long atPs, long order, int device, long event) {}

  /** One acknowledged message. Its times are negative until they come. */
  public static final class Flow {
    public long receivedBytes;
    public long arrivedPs = -1;
    public long acknowledgedPs = -1;

    private final int src;
    private final int dst;
    private final long bytes;
    private long startPs;
    private int trafficClass;
    private Encoding encoding = Encoding.PLAIN;

    private Flow(int src, int dst, long bytes) {
      this.src = src;
      this.dst = dst;
      this.bytes = bytes;
    }

    public Flow at(long ps) {
      startPs = ps;
      return this;
    }

    public Flow inClass(int number) {
      trafficClass = number;
      return this;
    }

    /** Sends it as a collective does, which waits for no ACK. */
    public Flow encoded(Encoding how) {
      encoding = how;
      return this;
    }

    /** Whether each of its bytes was handed to the receiver exactly once. */
    public boolean isComplete() {
      return receivedBytes == bytes;
    }
  }

  /** {@code settings} are lines of a scenario. */
  public TestCluster(String... settings) {
    scenario = scenario(settings);
    topology = scenario.cluster().topology();
    LinkModels links =
        new LinkModels(
            scenario.cluster(), scenario.network(), new ChunkSizes(PACKET_BYTES, PACKET_BYTES));
    context =
        new ShardContext(
            this,
            new ChunkPool(),
            new TrafficCounters(),
            new FaultImpacts(),
            new MessageLogs(),
            topology.gpus(),
            links.fabricDelayPs());
    factory =
        new DeviceFactory(
            scenario, links, new HealthTimeline(topology, scenario.faults()), context, false);
  }

  public static Scenario scenario(String... settings) {
    String text = "cluster.preset = fat-tree\nworkload.type = none\n" + String.join("\n", settings);
    return ScenarioReader.read(new ScenarioSource("test", text, List.of()), List.of());
  }

  public Flow send(int src, int dst, long bytes) {
    Flow flow = new Flow(src, dst, bytes);
    flows.add(flow);
    return flow;
  }

  /** Has GPUs 1 to {@code senders} send to GPU 0. */
  public List<Flow> incast(int senders, long bytes) {
    return IntStream.rangeClosed(1, senders).mapToObj(src -> send(src, 0, bytes)).toList();
  }

  /** Runs until nothing is left to do, and returns when the last byte arrived. */
  public long run() {
    scenario.faults().forEach(this::scheduleChanges);
    IntStream.range(0, topology.gpus())
        .forEach(gpu -> schedule(0, gpu, Event.of(Event.START, 0, 0)));
    while (!due.isEmpty() && due.element().atPs() < LONGEST_RUN_PS) {
      Due next = due.remove();
      nowPs = next.atPs();
      device(next.device()).onEvent(next.event());
    }
    return flows.stream().mapToLong(flow -> flow.arrivedPs).max().orElseThrow();
  }

  public boolean deliveredAll() {
    return flows.stream().allMatch(Flow::isComplete) && counters().inFlightBytes() == 0;
  }

  public TrafficCounters counters() {
    return context.counters();
  }

  public FaultImpacts impacts() {
    return context.impacts();
  }

  /** The ports by which a device, such as {@code leaf/0}, sends to devices whose names begin so. */
  public List<Port> ports(String from, String toPrefix) {
    return device(idOf(from)).ports().views().stream()
        .filter(port -> topology.name(port.peer()).startsWith(toPrefix))
        .toList();
  }

  public Port port(String from, String to) {
    return device(idOf(from)).ports().views().stream()
        .filter(port -> port.peer() == idOf(to))
        .findFirst()
        .orElseThrow();
  }

  public int idOf(String name) {
    return IntStream.range(0, topology.devices())
        .filter(id -> topology.name(id).equals(name))
        .findFirst()
        .orElseThrow();
  }

  @Override
  public long nowPs() {
    return nowPs;
  }

  @Override
  public void schedule(long atPs, int device, long event) {
    assertThat(atPs).as("the time of an event").isGreaterThanOrEqualTo(nowPs);
    due.add(new Due(atPs, scheduled++, device, event));
  }

  private Device device(int id) {
    return devices.computeIfAbsent(
        id, key -> factory.device(id, own -> Optional.of(new FlowProgram())));
  }

  /** Both ends of a link hear of a change when it happens, and again when they have detected it. */
  private void scheduleChanges(Fault fault) {
    for (long ps = fault.nextChangePs(-1); ps < LONGEST_RUN_PS; ps = fault.nextChangePs(ps)) {
      for (Cable cable : fault.target().cables()) {
        Link link = topology.plugged(cable.device(), cable.port());
        for (long atPs : List.of(ps, ps + scenario.recovery().repairedLocallyAfterPs())) {
          schedule(atPs, cable.device(), Event.of(Event.HEALTH, cable.port(), 0));
          schedule(atPs, link.peer(), Event.of(Event.HEALTH, link.peerPort(), 0));
        }
      }
    }
  }

  /** A flow's tag is its position in the list. */
  private final class FlowProgram implements RankProgram {
    @Override
    public void onStart(Rank rank) {
      IntStream.range(0, flows.size())
          .filter(tag -> flows.get(tag).src == rank.id())
          .forEach(tag -> rank.wakeAt(flows.get(tag).startPs, tag));
    }

    @Override
    public void onWake(Rank rank, long tag) {
      Flow flow = flows.get((int) tag);
      if (flow.encoding.equals(Encoding.PLAIN)) {
        rank.sendAcknowledged(flow.dst, 0, flow.trafficClass, tag, flow.bytes);
      } else {
        rank.open(flow.dst, 0, tag, flow.bytes, flow.encoding).release(0);
      }
    }

    @Override
    public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
      Flow flow = flows.get((int) tag);
      flow.receivedBytes += bytes;
      flow.arrivedPs = Math.max(flow.arrivedPs, tailPs);
    }

    @Override
    public void onAcknowledged(Rank rank, long tag) {
      flows.get((int) tag).acknowledgedPs = nowPs;
    }

    @Override
    public boolean done() {
      return false;
    }
  }
}
