package weft.engine.reuse.timing;

import com.google.common.primitives.Ints;
import java.util.BitSet;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import weft.engine.plan.ReusePlan;
import weft.engine.plan.StageOperation;
import weft.engine.reuse.excerpt.Excerpt;
import weft.engine.reuse.route.FabricState;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.RoutedStreams;
import weft.engine.reuse.route.StreamRouter;
import weft.fault.Cable;
import weft.fault.Fault;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.trace.Task;
import weft.workload.core.Demand;
import weft.workload.core.GroupTraffic;
import weft.workload.placement.Placement;

/**
 * An operation on the GPUs that its ranks have. Its parts are its groups or, if one rail can stand
 * for all, its rails.
 */
public final class PlacedOperation {
  private static final int SAMPLED_MEMBERS = 64;

  private final StageOperation operation;
  private final Topology topology;
  private final List<List<Integer>> groups;
  private final List<GroupTraffic> traffic;
  private final int variant;
  private final int rails;
  private final Recurrence recurrence;
  private final ReusePlan limits;

  /** How often an operation comes in the job, and about how long the ranks compute in between. */
  public record Recurrence(double times, long gapPs) {}

  public PlacedOperation(
      StageOperation operation,
      IntUnaryOperator gpuOf,
      int variant,
      Recurrence recurrence,
      Topology topology,
      ReusePlan limits) {
    this.limits = limits;
    this.recurrence = recurrence;
    this.operation = operation;
    this.variant = variant;
    this.topology = topology;
    groups =
        IntStream.range(0, operation.groups())
            .mapToObj(
                group -> Ints.asList(IntStream.of(operation.members(group)).map(gpuOf).toArray()))
            .toList();
    traffic = IntStream.range(0, operation.groups()).mapToObj(operation::traffic).toList();
    rails =
        new Placement(topology, groups.get(0)).keepsNodes()
            ? limits.railsOf(operation, topology)
            : 1;
  }

  public StageOperation operation() {
    return operation;
  }

  public int parts() {
    return rails * groups.size();
  }

  /** The parts that the ranks at some places of the stage are in. */
  public int[] partsAt(int fromPlace, int toPlace) {
    return (rails > 1
            ? IntStream.range(0, rails)
            : IntStream.range(fromPlace, toPlace).map(operation::groupAt).distinct())
        .toArray();
  }

  /** Equal for two operations that move the same data between the same GPUs. */
  List<Object> identity() {
    return List.of(kind(), groups, variant, limits);
  }

  /** What its excerpts keep to. */
  ReusePlan limits() {
    return limits;
  }

  public Task kind() {
    return operation.kind();
  }

  double occurrences() {
    return recurrence.times;
  }

  boolean isOnRails() {
    return rails > 1;
  }

  GroupTraffic trafficOf(int part) {
    return traffic.get(part / rails);
  }

  List<GroupTraffic> trafficOf(int[] parts) {
    return IntStream.of(parts).mapToObj(this::trafficOf).toList();
  }

  double chunkHopsOf(int part) {
    return trafficOf(part).chunkHops() / rails;
  }

  /** Equal for two parts of the same size whose members are about as far apart. */
  List<Object> shapeOf(int part) {
    List<Integer> gpus = groups.get(part / rails);
    IntSummaryStatistics hops =
        LongStream.of(Demand.spread(gpus.size(), SAMPLED_MEMBERS))
            .mapToInt(
                at ->
                    gpus.size() == 1
                        ? 0
                        : topology.hops(gpus.get((int) at), gpus.get((int) (at + 1) % gpus.size())))
            .summaryStatistics();
    return List.of(
        gpus.size(),
        Math.round(2 * hops.getAverage()),
        hops.getMax(),
        operation.task() instanceof Task.Collective ? trafficOf(part).chunkHops() : 0);
  }

  /** Equal for like parts of any job, wherever their hashes take them. */
  List<Object> classOf(int part) {
    return List.of(kind(), limits, groups.get(part / rails).size(), chunkHopsOf(part));
  }

  /** Routes all of its streams, and reports the payload of each. */
  public RoutedStreams route(FabricState state, DoubleConsumer payloadBytes) {
    return route(state, IntStream.range(0, groups.size()).toArray(), payloadBytes);
  }

  /** The bytes of some of its parts. */
  Footprint footprintOf(FabricState state, int[] parts) {
    return route(
            state, IntStream.of(parts).map(part -> part / rails).distinct().toArray(), bytes -> {})
        .footprint(RoutedStreams.among(parts));
  }

  /** On how many streams a GPU sends at once: over the fabric, if it sends there. */
  double streamsAtOnce() {
    Placement placement = new Placement(topology, groups.get(0));
    BitSet senders = new BitSet();
    int[] streams = {0};
    traffic
        .get(0)
        .forEachStream(
            (src, dst, queuePair, bytes, messages) -> {
              if (topology.mediumBetween(placement.deviceOf(src), placement.deviceOf(dst))
                  != Medium.NVLINK) {
                senders.set(src);
                streams[0]++;
              }
            });
    return senders.isEmpty()
        ? traffic.get(0).channels()
        : Math.min(traffic.get(0).channels(), (double) streams[0] / senders.cardinality());
  }

  private RoutedStreams route(FabricState state, int[] ofGroups, DoubleConsumer payloadBytes) {
    StreamRouter router = new StreamRouter(state, parts());
    for (int group : ofGroups) {
      int members = groups.get(group).size();
      router.add(
          traffic.get(group),
          groups.get(group),
          (src, dst) -> rails > 1 ? (src < members ? src : dst) % rails : group,
          payloadBytes);
    }
    return router.routed();
  }

  /**
   * The excerpt of some parts. A rail is emulated by turning each node until that rail comes first.
   */
  Excerpt excerpt(
      int[] parts,
      int steps,
      int repetitions,
      long computePs,
      int runs,
      List<Fault> faults,
      long startPs,
      Map<Cable, Double> freeShares) {
    List<Integer> all = groups.get(0);
    List<List<Integer>> chosen =
        rails == 1
            ? IntStream.of(parts).mapToObj(groups::get).toList()
            : List.of(
                Ints.asList(
                    IntStream.range(0, all.size())
                        .map(at -> all.get(at - at % rails + (at + parts[0]) % rails))
                        .toArray()));
    return new Excerpt(
        chosen,
        kind(),
        variant,
        new GroupTraffic.Extent(steps, repetitions, repetitions > 1 ? computePs : 0, rails > 1),
        runs,
        runs > 1 ? recurrence.gapPs : 0,
        faults,
        startPs,
        freeShares,
        List.of(),
        0);
  }
}
