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
 * The time that a run lost on the links between switches. The search starts at the ports that were
 * busy last, and follows each paused port downstream to the cause.
 */
final class Bottlenecks {
  /**
   * In a run of flows, a port that was busy after this share of the run is on the last flow's path.
   */
  private static final double LATE = 0.97;

  /**
   * Flow control stops every port now and then. Stops below this share of the run are not reported.
   */
  private static final double NOTABLE_STOP = 0.1;

  /** A port is blamed for its queue if it carried this many times the bytes of a GPU's link. */
  private static final double HOT = 1.5;

  private static final int LONGEST_CHAIN = 16;

  private final Evidence run;
  private final Topology topology;
  private final FaultLosses faults;
  private final double edgePs;
  private final Map<Integer, List<PortRow>> bySwitch;
  private final List<PortRow> critical;

  /** {@code edgePs} is the time that the busiest GPU link needs for its bytes. */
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
   * Oversubscription, uneven hashing and head-of-line blocking multiply, so they divide at most
   * {@code gapPs} by the logarithms of their factors.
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

  /** The time lost to a switch's too few uplinks, if its load were spread evenly over them. */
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
    // The uplinks can limit one phase, even if they could carry the bytes of the whole run.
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

  /** The busiest link on the critical path, if hashing or a dead neighbouring link overloads it. */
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
    // Traffic that queues for a GPU's own link would have waited there anyway.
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

  /**
   * The root of the congestion: the first port downstream that queued without being paused itself.
   */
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

  /** The time that a port queued for its own link, without the time that it was paused. */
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
