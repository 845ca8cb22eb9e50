package weft.workload.trace;

import com.google.common.math.IntMath;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.trace.RankGroup;
import weft.trace.Task;
import weft.transport.ChunkSizes;
import weft.units.Bytes;
import weft.workload.collective.CollectivePlan;
import weft.workload.collective.CollectiveSpec;
import weft.workload.collective.CollectiveWorkload;
import weft.workload.collective.RankPlacement;
import weft.workload.core.Demand;
import weft.workload.core.GroupTraffic;
import weft.workload.core.WorkloadRequest;

/** The plans of a trace's collectives. Groups with the same placement share a plan. */
public final class GroupPlans {
  private final Scenario scenario;
  private final Topology topology;
  private final List<RankGroup> groups;
  private final CollectiveSpec template;
  private final WorkloadRequest job;
  private final Map<Key, Plan> plans = new ConcurrentHashMap<>();

  /** One collective, with the chunks that it would have alone. */
  public record Plan(GroupTraffic traffic, Demand demand, ChunkSizes chunks) {}

  /** {@code first} is the group's first GPU, or for groups in rows only its place in its node. */
  private record Key(Task.Collective collective, int first) {}

  public GroupPlans(WorkloadRequest job, List<RankGroup> groups, CollectiveSpec template) {
    this.scenario = job.scenario();
    this.topology = scenario.cluster().topology();
    this.groups = groups;
    this.template = template;
    this.job = job;
  }

  /** The plan for the group that this rank is in. */
  public Plan of(Task.Collective collective, int rank) {
    RankGroup group = groups.get(collective.group());
    int first = group.member(rank, 0);
    // All members must plan alike, and so must every shard, whichever group it meets first.
    int typical = group.stride() == 0 || topology.isDirect() ? first : first % job.width();
    return plans.computeIfAbsent(
        new Key(collective, typical),
        key ->
            plan(
                collective,
                group.size(),
                position ->
                    Math.min(
                        topology.gpus() - 1,
                        job.plannedGpuOf(group.member(first, position) - first + typical))));
  }

  private Plan plan(Task.Collective collective, int size, IntUnaryOperator gpuOf) {
    int first = gpuOf.applyAsInt(0);
    boolean aligned =
        !job.relocated()
            && first % (topology.isDirect() ? topology.gpus() : topology.gpusPerNode()) == 0
            && IntStream.range(0, size)
                .allMatch(position -> gpuOf.applyAsInt(position) == first + position);
    CollectiveSpec one =
        template.followedBy(collective.op(), new Bytes(Math.max(1, collective.bytes())), 1);
    RankPlacement placement =
        new RankPlacement(
            size,
            widthOf(size, gpuOf),
            aligned,
            position -> gpuOf.applyAsInt(Math.min(position, size - 1)),
            topology.slice());
    CollectiveWorkload workload =
        new CollectiveWorkload(
            one, scenario, placement, 0, CollectivePlan.of(one, scenario, placement, collective));
    Demand demand = workload.demand();
    ChunkSizes chunks = workload.chunks(scenario, demand, size);
    return new Plan(workload.traffic(chunks, demand.chunkHops(topology, chunks)), demand, chunks);
  }

  /** The ranks in a node. Unequal nodes count as several of a size that divides them all. */
  private int widthOf(int size, IntUnaryOperator gpuOf) {
    return IntStream.range(1, size)
        .filter(
            position ->
                topology.nodeOf(gpuOf.applyAsInt(position))
                    != topology.nodeOf(gpuOf.applyAsInt(position - 1)))
        .reduce(IntMath::gcd)
        .orElse(size);
  }
}
