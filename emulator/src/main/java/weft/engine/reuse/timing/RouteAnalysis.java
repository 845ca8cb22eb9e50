package weft.engine.reuse.timing;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.engine.path.FabricLoads;
import weft.engine.path.PortRow;
import weft.engine.plan.ReusePlan;
import weft.engine.reuse.route.FabricState;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.PortIndex;
import weft.engine.reuse.route.RoutedStreams;
import weft.engine.reuse.sharing.PortLoad;
import weft.fault.Cable;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.workload.core.GroupTraffic;

/**
 * What routing shows of an operation under some faults, and which parts it picks to be emulated.
 *
 * @param boundPs for each part, the time that its busiest port needs for the bytes of all parts
 * @param exposurePs for each part, the same over only the ports that a fault strikes; 0 if it uses
 *     none
 * @param likeness equal for parts that should take equally long
 * @param chosen the parts to emulate
 * @param chosenFootprint their bytes alone
 * @param chosenBoundPs for each of them, its bound under those bytes alone
 * @param freeShares what the other parts leave of their ports
 * @param steps how many of its steps to emulate
 */
record RouteAnalysis(
    Footprint footprint,
    double payloadBytes,
    double[] boundPs,
    double[] exposurePs,
    List<List<Object>> likeness,
    int[] chosen,
    Footprint chosenFootprint,
    double[] chosenBoundPs,
    Map<Cable, Double> freeShares,
    int steps) {
  /** Bounds within this factor count as equal. */
  private static final double LIKE_BOUNDS = 1.02;

  private static final double LIKE_EXPOSURES = 1.25;

  static RouteAnalysis of(
      PlacedOperation operation,
      Scenario scenario,
      PortIndex index,
      ReusePlan reuse,
      List<Fault> faults) {
    FabricState state = new FabricState(scenario, index, faults);
    double[] payloadBytes = {0};
    RoutedStreams routed = operation.route(state, bytes -> payloadBytes[0] += bytes);
    Footprint footprint = routed.footprint(part -> true);
    double[] boundPs = routed.worst(footprint, state::boundPs);
    double[] exposurePs =
        faults.isEmpty()
            ? new double[operation.parts()]
            : exposurePs(operation, scenario, state, routed, footprint, faults);
    List<List<Object>> likeness =
        IntStream.range(0, operation.parts())
            .<List<Object>>mapToObj(
                part ->
                    List.of(
                        operation.shapeOf(part),
                        grade(boundPs[part], LIKE_BOUNDS),
                        grade(exposurePs[part], LIKE_EXPOSURES)))
            .toList();
    int[] order = worstFirst(boundPs, exposurePs);
    int[] chosen =
        IntStream.of(order)
            .boxed()
            .collect(
                Collectors.toMap(
                    likeness::get, part -> part, (first, later) -> first, LinkedHashMap::new))
            .values()
            .stream()
            .filter(part -> exposurePs[part] > 0 || exposurePs[order[0]] == 0)
            .mapToInt(Integer::intValue)
            .toArray();
    chosen = affordable(operation, reuse, chosen, reuse.excerptHops() / 2);
    Footprint own =
        operation.parts() == chosen.length
            ? footprint
            : routed.footprint(RoutedStreams.among(chosen));
    if (!operation.isOnRails() && sharesPorts(own, footprint)) {
      chosen =
          affordable(
              operation,
              reuse,
              IntStream.concat(IntStream.of(chosen), IntStream.of(order)).distinct().toArray(),
              reuse.excerptHops());
      own = routed.footprint(RoutedStreams.among(chosen));
    }
    return new RouteAnalysis(
        footprint,
        payloadBytes[0],
        boundPs,
        exposurePs,
        likeness,
        chosen,
        own,
        operation.parts() == chosen.length
            ? boundPs
            : routed.worst(own, state::boundPs, RoutedStreams.among(chosen)),
        sharesPorts(own, footprint)
            ? freeShares(operation, routed, chosen, boundPs, state)
            : Map.of(),
        stepsOf(operation, reuse, chosen));
  }

  /** The steps to emulate of some parts; unlimited, unless all can be shortened alike. */
  private static int stepsOf(PlacedOperation operation, ReusePlan reuse, int[] parts) {
    GroupTraffic first = operation.trafficOf(0);
    boolean alike =
        IntStream.of(parts)
            .mapToObj(operation::trafficOf)
            .allMatch(
                own -> own.steps() == first.steps() && (own.periodSteps() > 0 || own.streams()));
    int steps =
        alike
            ? reuse.stepsOf(first, IntStream.of(parts).mapToDouble(operation::chunkHopsOf).sum())
            : first.steps();
    return steps < first.steps() ? steps : Integer.MAX_VALUE;
  }

  private static double[] exposurePs(
      PlacedOperation operation,
      Scenario scenario,
      FabricState state,
      RoutedStreams routed,
      Footprint footprint,
      List<Fault> faults) {
    BitSet struck = new BitSet();
    faults.forEach(fault -> IntStream.of(state.index().struckBy(fault)).forEach(struck::set));
    RoutedStreams.PortMeasure exposure =
        (port, bytes) -> struck.get(port) ? state.busyPs(port, bytes) : 0;
    // Routes avoid a dead link, so only the healthy routes show whom it concerns.
    RoutedStreams healthy =
        operation.route(new FabricState(scenario, state.index(), List.of()), bytes -> {});
    double[] beforePs = healthy.worst(healthy.footprint(part -> true), exposure);
    double[] afterPs = routed.worst(footprint, exposure);
    return IntStream.range(0, operation.parts())
        .mapToDouble(part -> Math.max(beforePs[part], afterPs[part]))
        .toArray();
  }

  /** How much of the operation its steps are. */
  double shareOf(PlacedOperation operation) {
    return Math.min(1, (double) steps / operation.trafficOf(0).steps());
  }

  /** The parts, those that a fault strikes first, and then by their bounds. */
  int[] worstFirst() {
    return worstFirst(boundPs, exposurePs);
  }

  /**
   * For each part, the position of the emulated part that stands for it: itself, a like one, or the
   * nearest in its bound.
   */
  int[] standIns() {
    Map<List<Object>, List<Integer>> byLikeness =
        IntStream.range(0, chosen.length)
            .boxed()
            .collect(Collectors.groupingBy(at -> likeness.get(chosen[at])));
    int[] standIns = new int[boundPs.length];
    for (int part = 0; part < standIns.length; part++) {
      int asking = part;
      List<Integer> like =
          byLikeness.computeIfAbsent(likeness.get(part), key -> List.of(nearestTo(asking)));
      standIns[part] = like.get(part % like.size());
    }
    IntStream.range(0, chosen.length).forEach(at -> standIns[chosen[at]] = at);
    return standIns;
  }

  /**
   * A part's time, given those of the emulated parts. It differs from its stand-in by their bounds.
   */
  double partPs(int part, int standIn, double[] emulatedPs, double share) {
    return emulatedPs[standIn] + share * (boundPs[part] - boundPs[chosen[standIn]]);
  }

  /**
   * What the worst part's time is due to: as in its excerpt, and to the busiest link between
   * switches for what other parts add.
   */
  Map<Blame, Double> sharesOfWorst(
      Map<Blame, Double> ofExcerpt, double[] emulatedPs, Scenario scenario, PortIndex index) {
    int part = worstFirst()[0];
    int standIn = standIns()[part];
    double othersPs = Math.max(0, boundPs[part] - chosenBoundPs[chosen[standIn]]);
    double ofOthers =
        Double.isFinite(emulatedPs[standIn])
            ? Math.min(1, othersPs / Math.max(1, partPs(part, standIn, emulatedPs, 1)))
            : 0;
    Map<Blame, Double> shares = new LinkedHashMap<>();
    (ofExcerpt.isEmpty() ? Map.of(Blame.on(Cause.UNATTRIBUTED), 1.0) : ofExcerpt)
        .forEach((blame, share) -> shares.put(blame, share * (1 - ofOthers)));
    if (ofOthers > 0) {
      Topology topology = index.topology();
      List<PortRow> rows =
          IntStream.range(0, footprint.ports().length)
              .filter(at -> index.isListed(footprint.ports()[at]))
              .mapToObj(
                  at -> {
                    int port = footprint.ports()[at];
                    return new PortRow(
                        index.device(port),
                        index.port(port),
                        index.peer(port),
                        (long) footprint.wireBytes()[at],
                        0,
                        0,
                        0,
                        (long) (footprint.wireBytes()[at] * index.model(port).psPerByte()),
                        0,
                        0,
                        0,
                        false);
                  })
              .toList();
      rows.stream()
          .max(Comparator.comparingLong(PortRow::healthyBusyPs))
          .map(
              busiest ->
                  new FabricLoads(scenario, new HealthTimeline(topology, List.of()), rows)
                      .ofQueue(busiest, 0))
          .orElse(Map.of(Blame.on(Cause.INCAST), 1.0))
          .forEach((blame, share) -> shares.merge(blame, share * ofOthers, Double::sum));
    }
    return shares;
  }

  boolean isStruckOrChosen(int part, int standIn) {
    return exposurePs[part] > 0 || chosen[standIn] == part;
  }

  private int nearestTo(int part) {
    return IntStream.range(0, chosen.length)
        .boxed()
        .min(
            Comparator.<Integer, Boolean>comparing(
                    at -> !likeness.get(chosen[at]).get(0).equals(likeness.get(part).get(0)))
                .thenComparingDouble(at -> Math.abs(boundPs[chosen[at]] - boundPs[part])))
        .orElseThrow();
  }

  private static int[] worstFirst(double[] boundPs, double[] exposurePs) {
    return IntStream.range(0, boundPs.length)
        .boxed()
        .sorted(
            Comparator.<Integer, Boolean>comparing(part -> exposurePs[part] == 0)
                .thenComparingLong(part -> -grade(boundPs[part], LIKE_BOUNDS))
                .thenComparingLong(part -> -grade(exposurePs[part], LIKE_EXPOSURES)))
        .mapToInt(Integer::intValue)
        .toArray();
  }

  /**
   * The first of these parts, as many as the work allows with the fewest steps. There is always
   * one.
   */
  private static int[] affordable(
      PlacedOperation operation, ReusePlan reuse, int[] parts, double hops) {
    double leftHops = hops;
    int count = 0;
    for (; count < (operation.isOnRails() ? 1 : parts.length); count++) {
      GroupTraffic traffic = operation.trafficOf(parts[count]);
      leftHops -=
          traffic.chunkHops()
              * reuse.stepsOf(traffic, Double.POSITIVE_INFINITY)
              / Math.max(1, traffic.steps());
      if (leftHops < 0) {
        break;
      }
    }
    return Arrays.copyOf(parts, Math.max(1, count));
  }

  private static boolean sharesPorts(Footprint own, Footprint all) {
    return IntStream.range(0, own.ports().length)
        .anyMatch(i -> all.bytesOn(own.ports()[i]) > LIKE_BOUNDS * own.wireBytes()[i]);
  }

  /**
   * Each part goes at the pace of its busiest port. One rail's excerpt loads NVLink for all rails.
   */
  private static Map<Cable, Double> freeShares(
      PlacedOperation operation,
      RoutedStreams routed,
      int[] chosen,
      double[] boundPs,
      FabricState state) {
    IntPredicate isChosen = RoutedStreams.among(chosen);
    Function<IntPredicate, Footprint> busy =
        parts ->
            PortLoad.shares(
                routed.weighed(part -> parts.test(part) ? 1 / Math.max(1, boundPs[part]) : 0),
                1,
                state);
    return Cut.freeShares(
        busy.apply(isChosen),
        busy.apply(isChosen.negate()),
        state.index(),
        port -> !operation.isOnRails() || !state.index().model(port).scaleUp());
  }

  private static long grade(double ps, double factor) {
    return ps < 1 ? 0 : 1 + Math.round(StrictMath.log(ps) / StrictMath.log(factor));
  }
}
