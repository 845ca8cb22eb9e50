package weft.plan;

import java.util.List;
import java.util.stream.IntStream;
import weft.device.ChunkSizes;
import weft.scenario.Scenario;
import weft.topology.Topology;
import weft.workload.Demand;
import weft.workload.Workload;

/**
 * A scenario with its open choices made. Every JVM derives the same plan from the same scenario.
 *
 * @param workload that of the first phase
 * @param demands one for each phase
 */
public record RunPlan(
    Scenario scenario, Workload workload, List<Demand> demands, List<ChunkSizes> chunksByPhase) {
  public static RunPlan of(Scenario scenario) {
    List<Workload> workloads =
        scenario.phases().stream()
            .map(phase -> Workload.of(scenario, phase, scenario.ranks(), 0, false))
            .toList();
    List<Demand> demands = workloads.stream().map(Workload::demand).toList();
    return new RunPlan(
        scenario,
        workloads.get(0),
        demands,
        IntStream.range(0, demands.size())
            .mapToObj(
                phase ->
                    workloads
                        .get(phase)
                        .chunks(
                            scenario,
                            scenario.phases().get(phase).workload(),
                            demands.get(phase),
                            scenario.ranks()))
            .toList());
  }

  /** Those of the first phase. */
  public ChunkSizes chunks() {
    return chunksByPhase.get(0);
  }

  /** What buffers must have room for. */
  public ChunkSizes largestChunks() {
    return chunksByPhase.stream().reduce(chunks(), ChunkSizes::orLarger);
  }

  public Topology topology() {
    return scenario.cluster().topology();
  }
}
