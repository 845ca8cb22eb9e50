package weft.engine.path;

import com.google.common.base.Suppliers;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.LinkSpec;
import weft.topology.Topology;

/** Says, from what the ports of a run carried, why one of them had a queue. */
public final class FabricLoads {
  /** Under a hash, flows collide for a while even where the totals come out even. */
  private static final double LEAST_COLLISION = 1.5;

  /** Parallel links whose loads are within this factor count as even. */
  private static final double EVEN = 1.1;

  private final Scenario scenario;
  private final Topology topology;
  private final HealthTimeline health;
  private final List<PortRow> rows;
  private final Supplier<Map<Integer, List<PortRow>>> byDevice;
  private final Supplier<Map<Integer, List<PortRow>>> byPeer;
  private final Map<Integer, Double> oversubscriptions = new HashMap<>();

  public FabricLoads(Scenario scenario, HealthTimeline health, List<PortRow> rows) {
    this.scenario = scenario;
    this.health = health;
    this.rows = rows;
    topology = scenario.cluster().topology();
    byDevice =
        Suppliers.memoize(() -> rows.stream().collect(Collectors.groupingBy(PortRow::device)));
    byPeer = Suppliers.memoize(() -> rows.stream().collect(Collectors.groupingBy(PortRow::peer)));
  }

  /** How long a GPU's link would be busy if its parallel links shared their bytes evenly. */
  public double evenBusyPs(PortRow edge) {
    boolean inward = edge.peer() < topology.gpus();
    int gpu = inward ? edge.peer() : edge.device();
    if (topology.nicPorts() < 2 || gpu >= topology.gpus() || !isOfNic(edge)) {
      return (double) edge.healthyBusyPs();
    }
    return rowsOf(inward ? byPeer : byDevice, gpu)
            .filter(this::isOfNic)
            .mapToDouble(PortRow::healthyBusyPs)
            .sum()
        / IntStream.range(0, topology.nicPorts())
            .filter(port -> topology.link(gpu, port) != null)
            .count();
  }

  Optional<PortRow> rowOf(int device, int port) {
    return rowsOf(byDevice, device).filter(row -> row.port() == port).findFirst();
  }

  /** The port of a link's next switch that had a queue longest. */
  Optional<PortRow> longestQueueAfter(PortRow row) {
    return rowsOf(byDevice, row.peer())
        .filter(out -> out.peer() != row.device() && out.maxQueueBytes() > 0)
        .max(Comparator.comparingLong(out -> out.contendedPs() + out.stoppedPs()));
  }

  Blame ofDrops() {
    return Blame.on(
        Cause.RETRANSMISSION,
        rows.stream()
            .filter(row -> row.droppedBytes() > 0)
            .max(Comparator.comparingLong(PortRow::droppedBytes))
            .map(this::linkOf)
            .orElse(""));
  }

  /**
   * The shares of a wait in a port's own queue. Causes that multiply divide it by the logarithms of
   * their factors.
   */
  public Map<Blame, Double> ofQueue(PortRow row, long atPs) {
    boolean hashes = scenario.network().routing().hashes();
    if (Math.min(row.device(), row.peer()) < topology.gpus()
        || row.peer() >= topology.first(DeviceKind.STORAGE)) {
      boolean uneven = hashes && row.healthyBusyPs() > EVEN * evenBusyPs(row);
      return Map.of(
          Blame.on(
              uneven ? Cause.HASH_COLLISION : topology.isRouted() ? Cause.QUEUEING : Cause.INCAST,
              linkOf(row)),
          1.0);
    }
    boolean up = leadsUp(row.device(), row.peer());
    int lower = up ? row.device() : row.peer();
    int[] uplinks =
        IntStream.range(0, topology.ports(lower))
            .filter(
                port ->
                    topology.link(lower, port) != null
                        && leadsUp(lower, topology.plugged(lower, port).peer()))
            .toArray();
    int[] dead =
        IntStream.of(uplinks).filter(port -> health.avoided(lower, port, atPs, atPs)).toArray();
    Map<Blame, Double> logs = new LinkedHashMap<>();
    double ratio =
        oversubscriptions.computeIfAbsent(
            lower, device -> capacity(device, false) / capacity(device, true));
    if (ratio > 1 && Double.isFinite(ratio)) {
      logs.put(
          Blame.on(Cause.OVERSUBSCRIPTION, scenario.cluster().names().of(lower)),
          StrictMath.log(ratio));
    }
    if (dead.length > 0) {
      logs.put(
          Blame.onFault(scenario.faults(), health.state(lower, dead[0], atPs).fault()),
          StrictMath.log((double) uplinks.length / Math.max(1, uplinks.length - dead.length)));
    }
    double meanPs =
        rowsOf(up ? byDevice : byPeer, lower)
                .filter(other -> leadsUp(lower, up ? other.peer() : other.device()))
                .mapToDouble(PortRow::healthyBusyPs)
                .sum()
            / Math.max(1, uplinks.length - dead.length);
    if (hashes) {
      logs.put(
          Blame.on(Cause.HASH_COLLISION, linkOf(row)),
          StrictMath.log(Math.max(LEAST_COLLISION, row.healthyBusyPs() / Math.max(1, meanPs))));
    }
    double sum = logs.values().stream().mapToDouble(Double::doubleValue).sum();
    logs.replaceAll((blame, log) -> log / sum);
    return sum > 0 ? logs : Map.of(Blame.on(Cause.QUEUEING, linkOf(row)), 1.0);
  }

  /**
   * The shares of a wait for pauses that began at another flow's queue. Too few links stay to blame
   * as such.
   */
  Map<Blame, Double> ofSpreadingFrom(PortRow root, long atPs) {
    Blame spreading =
        Blame.on(
            scenario.network().flowControl() == NetworkSpec.FlowControlMode.PFC
                ? Cause.PFC_SPREADING
                : Cause.BACK_PRESSURE,
            linkOf(root));
    Map<Blame, Double> shares = new LinkedHashMap<>();
    ofQueue(root, atPs)
        .forEach(
            (blame, share) ->
                shares.merge(isOfTooFewLinks(blame) ? blame : spreading, share, Double::sum));
    return shares;
  }

  static boolean isOfTooFewLinks(Blame blame) {
    return blame.cause() == Cause.OVERSUBSCRIPTION || blame.fault() != Fault.NONE;
  }

  private boolean isOfNic(PortRow row) {
    Link link = topology.plugged(row.device(), row.port());
    return (row.device() < topology.gpus() ? row.port() : link.peerPort()) < topology.nicPorts();
  }

  private String linkOf(PortRow row) {
    return scenario.cluster().names().ofLink(row.device(), row.port());
  }

  private static Stream<PortRow> rowsOf(Supplier<Map<Integer, List<PortRow>>> index, int device) {
    return index.get().getOrDefault(device, List.of()).stream();
  }

  private boolean leadsUp(int device, int peer) {
    DeviceKind kind = topology.kind(peer);
    return kind == DeviceKind.OCS
        ? topology.kind(device).isFabricSwitch()
        : kind.isFabricSwitch()
            && (kind == DeviceKind.GATEWAY
                || (topology.kind(device) != DeviceKind.GATEWAY && peer > device));
  }

  private double capacity(int device, boolean up) {
    return IntStream.range(0, topology.ports(device))
        .mapToDouble(
            port -> {
              Link link = topology.link(device, port);
              return link == null || leadsUp(device, link.peer()) != up
                  ? 0
                  : topology
                      .specOf(device, port)
                      .map(LinkSpec::speed)
                      .orElse(scenario.cluster().linkSpeed())
                      .gigabytesPerSecond();
            })
        .sum();
  }
}
