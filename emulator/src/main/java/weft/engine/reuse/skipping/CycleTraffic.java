package weft.engine.reuse.skipping;

import java.util.LinkedHashMap;
import java.util.Map;
import weft.engine.plan.RunPlan;
import weft.engine.plan.StageOperation;
import weft.engine.reuse.route.FabricState;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.StreamRouter;
import weft.engine.reuse.timing.PlacedOperation;
import weft.trace.Script;
import weft.trace.Trace;
import weft.workload.core.GroupOperation;
import weft.workload.core.PlacedJob;
import weft.workload.core.RoundSchedule;

/**
 * What one cycle of a job's rounds puts on the cluster, by its routes.
 *
 * @param computePs summed over its GPUs
 */
record CycleTraffic(Footprint footprint, double payloadBytes, double computePs) {
  static CycleTraffic of(PlacedJob job, RunPlan plan, FabricState state) {
    RoundSchedule roundSchedule = job.scripted().roundSchedule();
    Map<Footprint, Double> times = new LinkedHashMap<>();
    double[] payloadBytes = {0};
    double computePs = 0;
    for (Trace trace : roundSchedule.traces()) {
      long rounds = roundSchedule.timesInCycle(trace);
      computePs +=
          (double) rounds
              * trace.width()
              * trace.scripts().stream().mapToDouble(Script::gpuPs).sum();
      for (StageOperation operation :
          StageOperation.distinct(StageOperation.byTask(job.scripted(), trace))) {
        double count = (double) rounds * operation.count();
        times.merge(
            new PlacedOperation(
                    operation,
                    job.gpus()::get,
                    0,
                    new PlacedOperation.Recurrence(count, 0),
                    plan.topology(),
                    plan.reuse().orElseThrow())
                .route(state, bytes -> payloadBytes[0] += count * bytes)
                .footprint(part -> true),
            count,
            Double::sum);
      }
    }
    Footprint.Builder sum = new Footprint.Builder(state.index());
    times.forEach(sum::add);
    return new CycleTraffic(sum.build(), payloadBytes[0], computePs);
  }

  /** The same for one of the operations that a job books itself. */
  static CycleTraffic of(PlacedJob job, long key, FabricState state) {
    StreamRouter router = new StreamRouter(state, 1);
    double[] payloadBytes = {0};
    for (GroupOperation operation : job.workload().operationsOf(key)) {
      router.add(
          operation.traffic(),
          operation.ranks().stream().map(job.gpus()::get).toList(),
          (src, dst) -> 0,
          bytes -> payloadBytes[0] += bytes);
    }
    return new CycleTraffic(router.routed().footprint(part -> true), payloadBytes[0], 0);
  }
}
