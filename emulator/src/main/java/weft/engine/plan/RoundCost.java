package weft.engine.plan;

import java.util.List;
import java.util.Optional;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.Scenario;
import weft.topology.Medium;
import weft.trace.Script;
import weft.transport.ChunkSizes;
import weft.workload.core.Demand;
import weft.workload.core.PlacedJob;
import weft.workload.core.RoundSchedule;
import weft.workload.core.Scripted;
import weft.workload.core.Workload;

/**
 * A rough estimate of what it costs to emulate all jobs together for one cycle of the slowest.
 *
 * @param fabricShare of the time of the job that needs the fabric most
 * @param mostCycles of any job
 */
record RoundCost(double chunkHops, double fabricShare, long mostCycles) {
  private record OfJob(double hops, double cyclePs, double fabricPs, long cycles) {}

  /** A job without rounds counts with all its work, as none of it can be skipped. */
  static RoundCost of(Scenario scenario, List<PlacedJob> jobs, ChunkSizes chunks) {
    List<OfJob> each = jobs.stream().map(job -> of(scenario, job, chunks)).toList();
    double slowestPs =
        each.stream().filter(job -> job.cycles > 0).mapToDouble(OfJob::cyclePs).max().orElse(0);
    return new RoundCost(
        each.stream()
            .mapToDouble(
                job ->
                    job.hops * Math.max(1, Math.min((double) job.cycles, slowestPs / job.cyclePs)))
            .sum(),
        each.stream().mapToDouble(job -> job.fabricPs / job.cyclePs).max().orElse(0),
        each.stream().mapToLong(OfJob::cycles).max().orElse(0));
  }

  private static OfJob of(Scenario scenario, PlacedJob job, ChunkSizes chunks) {
    ClusterSpec cluster = scenario.cluster();
    Workload workload = job.workload();
    Demand demand = workload.demand();
    int ranks = job.gpus().size();
    Optional<RoundSchedule> roundSchedule = workload.scripted().map(Scripted::roundSchedule);
    double rounds = (double) roundSchedule.map(RoundSchedule::cycleRounds).orElse(1L);
    double fabricPs =
        demand.bytes(Medium.FABRIC)
            / ranks
            * cluster.linkSpeed().psPerByte()
            * Math.max(1, cluster.topology().oversubscription());
    double computePs =
        roundSchedule.stream()
            .flatMap(own -> own.step().scripts().stream())
            .mapToDouble(Script::gpuPs)
            .max()
            .orElse(0);
    return new OfJob(
        rounds
            * Math.max(
                workload.chunkHops(cluster.topology(), demand, chunks),
                demand.chunkHops(cluster.topology(), chunks)),
        rounds * (computePs + Math.max(fabricPs, ReusePlan.leastPs(cluster, demand, ranks))),
        rounds * fabricPs,
        roundSchedule.map(RoundSchedule::cycles).orElse(0L));
  }
}
