package weft.plan;

import weft.device.ChunkSizes;
import weft.scenario.Scenario;
import weft.topology.Topology;
import weft.workload.Demand;
import weft.workload.Workload;

/**
 * A scenario with its open choices made. Every JVM derives the same plan from the same scenario.
 */
public record RunPlan(Scenario scenario, Workload workload, Demand demand, ChunkSizes chunks) {
  public static RunPlan of(Scenario scenario) {
    Workload workload = Workload.of(scenario, scenario.ranks(), 0, false);
    Demand demand = workload.demand();
    return new RunPlan(scenario, workload, demand, ChunkChoice.choose(scenario, demand));
  }

  public Topology topology() {
    return scenario.cluster().topology();
  }
}
