package weft.server.live;

import com.google.common.collect.ContiguousSet;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import com.google.common.math.LongMath;
import java.math.RoundingMode;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.engine.path.PortCount;
import weft.fault.DeviceNames;
import weft.fault.FaultType;
import weft.fault.HealthTimeline;
import weft.fault.LinkNames;
import weft.fault.TargetResolver;
import weft.input.BadValueException;
import weft.input.Words;
import weft.runtime.exchange.RunMessage;
import weft.scenario.spec.Scenario;
import weft.settings.Values;
import weft.topology.Link;
import weft.topology.Topology;

/**
 * The counters of a run's ports, as the switches and NICs themselves would give them. Nothing here
 * names a fault.
 */
public final class PortTelemetry {
  private final Scenario scenario;
  private final Topology topology;
  private final HealthTimeline health;
  private final long nowPs;
  private final Table<Integer, Integer, PortCount> counts = HashBasedTable.create();

  /**
   * One port since the run began.
   *
   * @param bytes that it has sent, with their headers
   * @param drops packets that it could not send on
   * @param errors packets that reached it damaged
   * @param pauses that it has been sent
   */
  public record Counters(
      String device,
      int port,
      String peer,
      String link,
      boolean up,
      long bytes,
      long drops,
      long errors,
      long pauses,
      long ecnMarks) {}

  /**
   * Some of {@code total} ports. The next page begins at {@code next}, which is absent on the last.
   */
  public record Page(double timeUs, int total, @Nullable Integer next, List<Counters> ports) {}

  PortTelemetry(Scenario scenario, RunMessage.Counted counted) {
    this.scenario = scenario;
    topology = scenario.cluster().topology();
    health = new HealthTimeline(topology, scenario.faults());
    nowPs = counted.nowPs();
    PortCount.unpack(counted.ports())
        .forEach(count -> counts.put(count.device(), count.port(), count));
  }

  /**
   * The ports of a device or a node, and of a tier such as {@code leaf-spine} or {@code spine}. An
   * empty text leaves none out.
   */
  public Page page(String device, String tier, int offset, int limit) {
    TargetResolver targets = scenario.cluster().targets();
    List<Integer> devices =
        device.isEmpty()
            ? ContiguousSet.closedOpen(0, topology.devices()).asList()
            : queried("device", () -> targets.devices(device));
    String wanted =
        tier.isEmpty() ? "" : queried("tier", () -> Values.oneOf(TargetResolver.TIERS).apply(tier));
    List<int[]> ends =
        devices.stream()
            .flatMap(
                own ->
                    IntStream.range(0, topology.ports(own))
                        .filter(port -> topology.link(own, port) != null && isIn(wanted, own, port))
                        .mapToObj(port -> new int[] {own, port}))
            .toList();
    return new Page(
        nowPs / 1e6,
        ends.size(),
        (long) offset + limit < ends.size() ? offset + limit : null,
        ends.stream()
            .skip(offset)
            .limit(limit)
            .map(end -> countersOf(end[0], end[1], targets.links()))
            .toList());
  }

  private boolean isIn(String tier, int device, int port) {
    int peer = topology.plugged(device, port).peer();
    return tier.isEmpty()
        || tier.equals(Words.of(topology.kind(device)))
        || tier.equals(
            Words.of(topology.kind(Math.min(device, peer)))
                + "-"
                + Words.of(topology.kind(Math.max(device, peer))));
  }

  /** A link that damages packets loses them on the wire, where only the receiver can count them. */
  private Counters countersOf(int device, int port, LinkNames links) {
    DeviceNames names = scenario.cluster().names();
    Link link = topology.plugged(device, port);
    PortCount own = countOf(device, port);
    boolean damages =
        health
            .faultsOn(device, port)
            .mapToObj(scenario.faults()::get)
            .anyMatch(fault -> fault.type() == FaultType.LINK_ERRORS && fault.atPs() <= nowPs);
    return new Counters(
        names.of(device),
        names.portNumber(device, port),
        names.of(link.peer()),
        links.of(device, port),
        !health.down(device, port, nowPs),
        own.wireBytes(),
        damages ? 0 : packetsIn(own.droppedBytes()),
        damages ? packetsIn(countOf(link.peer(), link.peerPort()).droppedBytes()) : 0,
        own.pauses(),
        own.marks());
  }

  private PortCount countOf(int device, int port) {
    return Objects.requireNonNullElse(
        counts.get(device, port), new PortCount(device, port, 0, 0, 0, 0));
  }

  private long packetsIn(long bytes) {
    return LongMath.divide(bytes, scenario.network().mtu().count(), RoundingMode.CEILING);
  }

  private static <T> T queried(String name, Supplier<T> reader) {
    try {
      return reader.get();
    } catch (BadValueException e) {
      throw e.at("the query", name);
    }
  }
}
