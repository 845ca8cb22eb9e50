package weft.engine.plan;

import com.google.common.collect.ContiguousSet;
import java.util.List;
import java.util.stream.IntStream;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.Scenario;
import weft.topology.OpticalTier;
import weft.topology.Topology;
import weft.workload.core.PlacedJob;
import weft.workload.core.Workload;
import weft.workload.placement.Placement;

/** Sets the circuits between the pods of a Clos for what its jobs send. */
final class PodDemand {
  /** Traffic leaves a circuit for this long before its mirrors move. Assumed. */
  private static final long DRAIN_PS = 1_000_000_000;

  private final Topology topology;
  private final OpticalTier tier;
  private final double[][] bytes;

  private PodDemand(Topology topology, OpticalTier tier) {
    this.topology = topology;
    this.tier = tier;
    bytes = new double[tier.pods()][tier.pods()];
  }

  /** It does nothing on any other cluster. */
  static void engineer(Scenario scenario, Workload workload) {
    ClusterSpec cluster = scenario.cluster();
    cluster
        .topology()
        .opticalTier()
        .ifPresent(
            tier ->
                tier.engineer(
                    () -> {
                      PodDemand demand = new PodDemand(cluster.topology(), tier);
                      List<Integer> gpus =
                          scenario
                              .workload()
                              .placement()
                              .orElse(ContiguousSet.closedOpen(0, scenario.ranks()).asList());
                      workload
                          .jobs(PlacedJob.alone(scenario.workload(), workload, gpus, 0, List.of()))
                          .forEach(demand::add);
                      return new OpticalTier.Engineering(
                          tier.plannerFor(demand.bytes),
                          scenario.recovery().convergedAfterPs(),
                          DRAIN_PS,
                          cluster.ocs().mirrorTime().ps(),
                          cluster.ocs().linkUpTime().ps());
                    }));
  }

  /** One step of each job counts. */
  private void add(PlacedJob job) {
    job.workload()
        .flows()
        .filter(flow -> flow.dst() < job.gpus().size())
        .forEach(
            flow ->
                add(job.gpus().get(flow.src()), job.gpus().get(flow.dst()), (double) flow.bytes()));
    job.workload().scripted().stream()
        .flatMap(
            scripted ->
                StageOperation.distinct(
                    StageOperation.byTask(scripted, scripted.roundSchedule().step()))
                    .stream())
        .forEach(
            operation ->
                IntStream.range(0, operation.groups())
                    .forEach(group -> add(job, operation, group)));
  }

  private void add(PlacedJob job, StageOperation operation, int group) {
    Placement members =
        new Placement(
            topology, IntStream.of(operation.members(group)).mapToObj(job.gpus()::get).toList());
    operation
        .traffic(group)
        .forEachStream(
            (src, dst, queuePair, streamBytes, messages) ->
                add(members.deviceOf(src), members.deviceOf(dst), streamBytes * operation.count()));
  }

  private void add(int src, int dst, double more) {
    if (Math.max(src, dst) < topology.gpus() && topology.nodeOf(src) != topology.nodeOf(dst)) {
      bytes[tier.podOf(src)][tier.podOf(dst)] += more;
    }
  }
}
