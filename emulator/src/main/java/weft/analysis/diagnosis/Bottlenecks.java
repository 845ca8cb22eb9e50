package weft.analysis.diagnosis;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.DoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.engine.core.PortRow;
import weft.scenario.spec.NetworkSpec;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.LinkSpec;
import weft.topology.Topology;

/**
 * What the links between switches have cost a run. It starts from the ports that the end waited
 * for, and follows each that was held back to the port that held it.
 */
final class Bottlenecks {
  /** A port that was busy this late in a run of flows is on the path of the last. */
  private static final double LATE = 0.97;

  /** Flow control stops every port now and then. Below this share of the run that is no cause. */
  private static final double NOTABLE_STOP = 0.1;

  /** A port is blamed for its queue if it carried this many times what the link of a GPU does. */
  private static final double HOT = 1.5;

  private static final int LONGEST_CHAIN = 16;

  private final Evidence run;
  private final Topology topology;
  private final FaultLosses faults;
  private final double edgePs;
  private final Map<Integer, List<PortRow>> bySwitch;
  private final List<PortRow> critical;

  /** {@code edgePs} is what the busiest link of a GPU needs for its bytes. */
  Bottlenecks(Evidence run, FaultLosses faults, double edgePs) {
    this.run = run;
    this.topology = run.topology();
    this.faults = faults;
    this.edgePs = edgePs;
    List<PortRow> rows =
        run.ports().stream()
            .filter(row -> row.device() >= topology.first(DeviceKind.LEAF))
            .toList();
    bySwitch =
        rows.stream()
            .collect(Collectors.groupingBy(PortRow::device, TreeMap::new, Collectors.toList()));
    double latePs =
        run.lastFlow().isEmpty()
            ? 0
            : LATE * rows.stream().mapToLong(PortRow::busyUntilPs).max().orElse(0)
                - run.scenario().cluster().longestRoundTripPs();
    critical =
        rows.stream().filter(row -> !run.isAtEdge(row) && row.busyUntilPs() >= latePs).toList();
  }

  /**
   * Too few links, an uneven spread over them and held-back neighbours multiply. So they share at
   * most {@code gapPs} by the logarithms of their factors.
   */
  List<LostTime> losses(double gapPs) {
    List<LostTime> losses = new ArrayList<>();
    List<Double> weights = new ArrayList<>();
    double sumPs = 0;
    List<DoubleFunction<Optional<LostTime>>> steps =
        List.of(before -> oversubscription(), this::collision, before -> spreading());
    for (DoubleFunction<Optional<LostTime>> step : steps) {
      Optional<LostTime> found = step.apply(sumPs).filter(loss -> loss.ps() > 0);
      if (found.isPresent() && sumPs < gapPs) {
        double ps = Math.min(found.get().ps(), gapPs - sumPs);
        losses.add(found.get());
        weights.add(StrictMath.log1p(ps / (1 + edgePs + sumPs)));
        sumPs += ps;
      }
    }
    double psPerWeight = sumPs / weights.stream().mapToDouble(Double::doubleValue).sum();
    return IntStream.range(0, losses.size())
        .mapToObj(i -> losses.get(i).of(weights.get(i) * psPerWeight))
        .toList();
  }

  private Optional<LostTime> oversubscription() {
    return bySwitch.keySet().stream()
        .flatMap(device -> narrowing(device).stream())
        .max(Comparator.comparingDouble(LostTime::ps));
  }

  /** What a switch's uplinks would cost with the load spread evenly over them. */
  private Optional<LostTime> narrowing(int device) {
    List<PortRow> used =
        Objects.requireNonNull(bySwitch.get(device)).stream()
            .filter(row -> leadsUp(device, row.peer()))
            .toList();
    if (used.isEmpty()) {
      return Optional.empty();
    }
    long uplinks = topology.links(device).filter(link -> leadsUp(device, link.peer())).count();
    double ratio = capacity(device, false) / capacity(device, true);
    double busyPs = used.stream().mapToDouble(PortRow::healthyBusyPs).sum() / uplinks;
    // A phase can choke on them though the whole run's bytes would fit.
    double chokedPs =
        used.stream().mapToDouble(Bottlenecks::ownQueuePs).sum() / uplinks * (1 - 1 / ratio);
    return ratio <= 1
        ? Optional.empty()
        : Optional.of(
            new LostTime(
                Cause.OVERSUBSCRIPTION,
                topology.name(device),
                Math.max(busyPs - edgePs, chokedPs),
                String.format(
                    Locale.ROOT,
                    "at %.3g:1, its %d uplinks were busy for %s each",
                    ratio,
                    uplinks,
                    LostTime.time(busyPs))));
  }

  /** The busiest link that the end waited for, where a hash or a dead neighbour overloads it. */
  private Optional<LostTime> collision(double explainedPs) {
    ToDoubleFunction<PortRow> lossPs =
        row -> Math.max(row.healthyBusyPs() - edgePs, ownQueuePs(row) / 2);
    return critical.stream()
        .flatMap(row -> Stream.of(row, rootOf(row)))
        .filter(row -> !run.isAtEdge(row))
        .max(Comparator.comparingDouble(lossPs).thenComparing(PortRow::healthyBusyPs))
        .flatMap(row -> overload(row, lossPs.applyAsDouble(row) - explainedPs));
  }

  private Optional<LostTime> overload(PortRow row, double ps) {
    String detail =
        "was busy for "
            + LostTime.time((double) row.healthyBusyPs())
            + ", and no GPU's link for over "
            + LostTime.time(edgePs);
    if (run.scenario().network().routing() == NetworkSpec.RoutingMode.ECMP) {
      return Optional.of(
          new LostTime(Cause.HASH_COLLISION, run.linkOf(row), ps, "flows shared it; it " + detail));
    }
    return faults
        .cutAt(row.device())
        .or(() -> faults.cutAt(row.peer()))
        .map(
            fault ->
                new LostTime(
                    FaultLosses.causeOf(fault),
                    fault.target().name(),
                    ps,
                    run.linkOf(row) + " took its load, and " + detail));
  }

  private Optional<LostTime> spreading() {

    return critical.stream()
        .filter(this::wasHeldBack)
        .max(Comparator.comparingLong(PortRow::stoppedPs))
        .flatMap(this::spreadingTo);
  }

  private Optional<LostTime> spreadingTo(PortRow victim) {
    PortRow root = rootOf(victim);
    // What only waits for a GPU's own link would have waited there anyway.
    if (run.lastFlow().isEmpty() && run.isAtEdge(root)) {
      return Optional.empty();
    }
    boolean pauses = run.scenario().network().flowControl() == NetworkSpec.FlowControlMode.PFC;
    boolean hot = isHot(root);
    double stoppedPs = (double) victim.stoppedPs();
    return Optional.of(
        new LostTime(
            pauses ? Cause.PFC_SPREADING : Cause.BACK_PRESSURE,
            hot ? run.linkOf(root) : LostTime.NOBODY,
            stoppedPs,
            (hot
                    ? "its queue stopped " + run.linkOf(victim)
                    : "short queues everywhere stopped links")
                + " for "
                + LostTime.time(stoppedPs)));
  }

  /** Downstream from a port, the first that queued without being held back itself. */
  private PortRow rootOf(PortRow start) {
    PortRow row = start;
    for (int hop = 0; hop < LONGEST_CHAIN && wasHeldBack(row); hop++) {
      int from = row.device();
      Optional<PortRow> next =
          bySwitch.getOrDefault(row.peer(), List.of()).stream()
              .filter(out -> out.peer() != from)
              .max(Comparator.comparingLong(out -> out.contendedPs() + out.stoppedPs()));
      if (next.isEmpty()) {
        break;
      }
      row = next.get();
    }
    return row;
  }

  private boolean isHot(PortRow row) {
    return row.healthyBusyPs() > HOT * run.typicalEdgePs();
  }

  private boolean wasHeldBack(PortRow row) {
    return row.stoppedPs() > NOTABLE_STOP * run.endPs();
  }

  /** A port that is held back has a queue too, but not of its own making. */
  private static double ownQueuePs(PortRow row) {
    return (double) Math.max(0, row.contendedPs() - row.stoppedPs());
  }

  private boolean leadsUp(int device, int peer) {
    DeviceKind kind = topology.kind(peer);
    return kind.isFabricSwitch()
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
                      .orElse(run.scenario().cluster().linkSpeed())
                      .gigabytesPerSecond();
            })
        .sum();
  }
}
