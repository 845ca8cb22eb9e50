package weft.scenario;

import java.util.List;

/**
 * Everything that fixes a run's result.
 *
 * @param source the same scenario as text, which reads back to an equal run
 * @param warnings what the user should know about how the input was read
 */
public record Scenario(
    long seed,
    ClusterSpec cluster,
    NetworkSpec network,
    WorkloadSpec workload,
    EngineSpec engine,
    ScenarioSource source,
    List<String> warnings) {}
