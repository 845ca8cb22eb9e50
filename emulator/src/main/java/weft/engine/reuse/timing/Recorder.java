package weft.engine.reuse.timing;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import weft.engine.path.Blame;
import weft.engine.path.PortRow;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.excerpt.Excerpt;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.engine.reuse.route.FabricState;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.PortIndex;
import weft.event.Hash;
import weft.event.TrafficCounters;
import weft.fault.Fault;
import weft.fault.FaultType;

/** Times operations. What it has routed holds for the whole run, whatever faults are added. */
public final class Recorder {

  private static final double NOTABLY_MORE = 1.1;

  private final RunPlan plan;
  private final ExcerptRunner runner;
  private final PortIndex index;
  private final Map<List<Object>, RouteAnalysis> routeAnalyses = new HashMap<>();
  private final Map<List<Fault>, FabricState> states = new HashMap<>();
  private final IdentityHashMap<Fault, int[]> struckPorts = new IdentityHashMap<>();

  /**
   * An operation as it goes at one particular time, around the coming or going of a fault.
   *
   * @param takenPs for each part; NaN for one that no fault strikes
   * @param share of the operation that this covers
   */
  public record Transition(
      double[] takenPs, double share, long progressPs, Occurrence occurrence) {}

  /**
   * The times of a healthy operation's parts, worst first, for like operations to take.
   *
   * @param isOwn whether the excerpt ran on that operation's ports
   * @param error otherwise, how far the audit of its class found such times off
   */
  public record Recorded(
      double[] takenPs,
      Excerpt.Outcome outcome,
      double times,
      boolean isOwn,
      double error,
      Map<Blame, Double> shares) {}

  public Recorder(RunPlan plan, ExcerptRunner runner, PortIndex index) {
    this.plan = plan;
    this.runner = runner;
    this.index = index;
  }

  /** Whether a fault strikes a port of a footprint. */
  public boolean touches(Fault fault, Footprint footprint) {
    return footprint.usesAny(struckPorts.computeIfAbsent(fault, index::struckBy));
  }

  /**
   * Lets other members begin the excerpts of some healthy operations, while the next are routed. Of
   * like operations, the first stands for all.
   */
  public void offer(List<PlacedOperation> operations) {
    Set<List<Object>> seen = new HashSet<>();
    for (PlacedOperation operation :
        runner.hasHelpers() ? operations : List.<PlacedOperation>of()) {
      RouteAnalysis routeAnalysis = routeAnalysis(operation, List.of());
      if (seen.add(likenessOf(operation, routeAnalysis))) {
        excerpts(operation, routeAnalysis, List.of()).offer();
      }
    }
  }

  /**
   * Times a healthy operation, unless a like one is among the {@code recorded}; then it is added to
   * those.
   */
  public Timing healthy(
      PlacedOperation operation,
      Map<List<Object>, Recorded> recorded,
      Optional<OperationClasses> classes) {
    RouteAnalysis routeAnalysis = routeAnalysis(operation, List.of());
    int[] order = routeAnalysis.worstFirst();
    List<Object> likeness = likenessOf(operation, routeAnalysis);
    boolean isFirst = !recorded.containsKey(likeness);
    Recorded like =
        recorded.computeIfAbsent(
            likeness,
            key ->
                classes
                    .map(
                        shared ->
                            shared.timesOf(
                                operation, routeAnalysis, () -> recordOf(operation, routeAnalysis)))
                    .orElseGet(() -> recordOf(operation, routeAnalysis)));
    double[] takenPs = new double[order.length];
    IntStream.range(0, order.length).forEach(at -> takenPs[order[at]] = like.takenPs[at]);
    return new Timing(
        operation,
        List.of(),
        like.isOwn && isInDoubt(routeAnalysis, like.outcome),
        like.error,
        takenPs,
        like.outcome,
        new Occurrence(
            routeAnalysis.footprint(),
            routeAnalysis.payloadBytes(),
            Optional.of(
                new Occurrence.Observed(
                    like.outcome.report(),
                    like.times,
                    isFirst && like.isOwn
                        ? 1 / routeAnalysis.shareOf(operation) / like.outcome.runs()
                        : 0,
                    List.of(),
                    false))),
        Fault.NONE,
        stateUnder(List.of()),
        like.shares);
  }

  private Recorded recordOf(PlacedOperation operation, RouteAnalysis routeAnalysis) {
    ChosenExcerpts.Times times = excerpts(operation, routeAnalysis, List.of()).times();
    Excerpt.Outcome outcome = times.outcome();
    double[] wholePs = times.wholePs();
    int[] standIns = routeAnalysis.standIns();
    return new Recorded(
        IntStream.of(routeAnalysis.worstFirst())
            .mapToDouble(part -> routeAnalysis.partPs(part, standIns[part], wholePs, 1))
            .toArray(),
        outcome,
        operation.parts()
            / routeAnalysis.shareOf(operation)
            / routeAnalysis.chosen().length
            / outcome.runs(),
        true,
        0,
        routeAnalysis.sharesOfWorst(outcome.shares(), wholePs, plan.scenario(), index));
  }

  /** Times an operation under the lasting faults at some positions of a list. */
  public Timing struck(
      PlacedOperation operation, Timing healthy, List<Fault> all, List<Integer> lasting) {
    RouteAnalysis before = routeAnalysis(operation, List.of());
    List<Integer> positions = relevant(operation, all, lasting);
    List<Fault> faults = positions.stream().map(position -> all.get(position).settled()).toList();
    RouteAnalysis routeAnalysis = routeAnalysis(operation, faults);
    ChosenExcerpts excerpts = excerpts(operation, routeAnalysis, faults);
    ChosenExcerpts.Times times = excerpts.times();
    Excerpt.Outcome outcome = times.outcome();
    double[] wholePs = times.wholePs();
    int[] standIns = routeAnalysis.standIns();
    double[] takenPs =
        IntStream.range(0, operation.parts())
            .mapToDouble(
                part ->
                    routeAnalysis.isStruckOrChosen(part, standIns[part])
                        ? routeAnalysis.partPs(part, standIns[part], wholePs, 1)
                        : healthy.partPs(part)
                            + routeAnalysis.boundPs()[part]
                            - before.boundPs()[part])
            .toArray();
    double share = routeAnalysis.shareOf(operation);
    FabricState state = stateUnder(faults);
    return new Timing(
        operation,
        faults,
        isInDoubt(routeAnalysis, outcome),
        0,
        takenPs,
        outcome,
        new Occurrence(
            withEmulated(routeAnalysis, outcome, share, excerpts.hasRandomLosses()),
            routeAnalysis.payloadBytes(),
            Optional.of(
                new Occurrence.Observed(
                    outcome.report(),
                    struckOverEmulated(routeAnalysis) / share / outcome.runs(),
                    1 / share / outcome.runs(),
                    positions,
                    false)),
            outcome.shares()),
        blamed(routeAnalysis, before, state, all, positions),
        state,
        healthy.shares());
  }

  /**
   * Emulates an operation from a time on, under the faults at some positions as they come and go.
   */
  public Transition transition(
      PlacedOperation operation, List<Fault> all, List<Integer> open, long startPs) {
    List<Integer> positions = relevant(operation, all, open);
    List<Fault> faults = positions.stream().map(all::get).toList();
    RouteAnalysis routeAnalysis =
        routeAnalysis(operation, faults.stream().map(Fault::settled).toList());
    Excerpt.Outcome outcome = excerpts(operation, routeAnalysis, faults).from(startPs);
    double share = routeAnalysis.shareOf(operation);
    int[] standIns = routeAnalysis.standIns();
    double[] takenPs =
        IntStream.range(0, operation.parts())
            .mapToDouble(
                part ->
                    routeAnalysis.isStruckOrChosen(part, standIns[part])
                        ? routeAnalysis.partPs(part, standIns[part], outcome.takenPs(), share)
                        : Double.NaN)
            .toArray();
    return new Transition(
        takenPs,
        share,
        outcome.progressPs(),
        new Occurrence(
            withEmulated(routeAnalysis, outcome, share, true),
            routeAnalysis.payloadBytes(),
            Optional.of(
                new Occurrence.Observed(
                    outcome.report(), struckOverEmulated(routeAnalysis), 1, positions, true)),
            outcome.shares()));
  }

  /** Emulates an operation beside its rivals: see {@link JointProbe}. */
  public Optional<JointProbe.Finding> probe(
      JointProbe.Party victim, List<JointProbe.Party> rivals, double budgetHops, long draw) {
    return new JointProbe(
            runner, index, victim, rivals, budgetHops, Hash.of(plan.scenario().seed(), draw))
        .measure();
  }

  public PortIndex index() {
    return index;
  }

  /** The share of an operation that a transition under these faults would cover. */
  public double transitionShare(PlacedOperation operation, List<Fault> all, List<Integer> open) {
    return routeAnalysis(
            operation,
            relevant(operation, all, open).stream()
                .map(position -> all.get(position).settled())
                .toList())
        .shareOf(operation);
  }

  /**
   * The faults that strike an operation's healthy routes, and those on the routes that it takes to
   * avoid them.
   */
  private List<Integer> relevant(
      PlacedOperation operation, List<Fault> all, List<Integer> positions) {
    Footprint healthy = routeAnalysis(operation, List.of()).footprint();
    List<Integer> direct =
        positions.stream().filter(position -> touches(all.get(position), healthy)).toList();
    Footprint detour =
        routeAnalysis(
                operation, direct.stream().map(position -> all.get(position).settled()).toList())
            .footprint();
    return positions.stream()
        .filter(
            position -> touches(all.get(position), healthy) || touches(all.get(position), detour))
        .toList();
  }

  /**
   * Where bytes were lost or routes changed, the emulated parts count with what they really sent on
   * the fabric.
   */
  private Footprint withEmulated(
      RouteAnalysis routeAnalysis, Excerpt.Outcome outcome, double share, boolean strays) {
    if (!strays) {
      return routeAnalysis.footprint();
    }
    Footprint.Builder sums = new Footprint.Builder(index);
    sums.add(routeAnalysis.footprint(), 1);
    Footprint chosen = routeAnalysis.chosenFootprint();
    for (int i = 0; i < chosen.ports().length; i++) {
      if (index.isListed(chosen.ports()[i])) {
        sums.add(chosen.ports()[i], -chosen.wireBytes()[i]);
      }
    }
    PortRow.unpack(outcome.report().ports())
        .forEach(
            row ->
                sums.add(
                    index.id(row.device(), row.port()), row.wireBytes() / share / outcome.runs()));
    return sums.build();
  }

  /** The fault whose links the operation needs longest, or needed before they died. */
  private int blamed(
      RouteAnalysis routeAnalysis,
      RouteAnalysis before,
      FabricState state,
      List<Fault> all,
      List<Integer> positions) {
    ToDoubleFunction<Integer> neededPs =
        position ->
            IntStream.of(struckPorts.computeIfAbsent(all.get(position), index::struckBy))
                .mapToDouble(
                    port ->
                        state.busyPs(
                            port,
                            Math.max(
                                routeAnalysis.footprint().bytesOn(port),
                                before.footprint().bytesOn(port))))
                .max()
                .orElse(0);
    return positions.stream()
        .max(
            Comparator.<Integer, Boolean>comparing(
                    position -> all.get(position).type() == FaultType.LINK_ERRORS)
                .thenComparingDouble(neededPs))
        .orElse(Fault.NONE);
  }

  /**
   * Whether queues formed in an excerpt that left out groups on its ports, or steps under
   * congestion control.
   */
  private static boolean isInDoubt(RouteAnalysis routeAnalysis, Excerpt.Outcome outcome) {
    TrafficCounters counters = outcome.report().counters();
    return counters.ecnMarks > 0
        ? !routeAnalysis.freeShares().isEmpty() || routeAnalysis.steps() < Integer.MAX_VALUE
        : !routeAnalysis.freeShares().isEmpty()
            && routeAnalysis.boundPs()[routeAnalysis.chosen()[0]]
                > NOTABLY_MORE * routeAnalysis.chosenBoundPs()[routeAnalysis.chosen()[0]];
  }

  private static double struckOverEmulated(RouteAnalysis routeAnalysis) {
    return (double) DoubleStream.of(routeAnalysis.exposurePs()).filter(ps -> ps > 0).count()
        / Math.max(
            1,
            IntStream.of(routeAnalysis.chosen())
                .filter(part -> routeAnalysis.exposurePs()[part] > 0)
                .count());
  }

  /** The fabric under lasting faults. */
  public FabricState stateUnder(List<Fault> faults) {
    return states.computeIfAbsent(faults, key -> new FabricState(plan.scenario(), index, faults));
  }

  private RouteAnalysis routeAnalysis(PlacedOperation operation, List<Fault> faults) {
    return routeAnalyses.computeIfAbsent(
        List.of(operation.identity(), faults),
        key -> RouteAnalysis.of(operation, plan.scenario(), index, operation.limits(), faults));
  }

  private ChosenExcerpts excerpts(
      PlacedOperation operation, RouteAnalysis routeAnalysis, List<Fault> faults) {
    return new ChosenExcerpts(
        runner, index, plan.scenario().network(), operation, routeAnalysis, faults);
  }

  private static List<Object> likenessOf(PlacedOperation operation, RouteAnalysis routeAnalysis) {
    return List.of(
        operation.kind(),
        operation.limits(),
        IntStream.of(routeAnalysis.worstFirst()).mapToObj(routeAnalysis.likeness()::get).toList());
  }
}
