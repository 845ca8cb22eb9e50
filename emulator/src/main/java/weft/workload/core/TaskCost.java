package weft.workload.core;

import weft.topology.Medium;

/**
 * What one send or collective of a trace asks of the network and of the engine.
 *
 * @param hopsPerRank chunk-hops, as estimated
 * @param periodSteps as {@link Schedule#periodSteps}
 */
public record TaskCost(
    double hopsPerRank, boolean overScaleUp, boolean overFabric, int steps, int periodSteps) {

  public static TaskCost of(Demand demand, double hopsPerRank, int steps, int periodSteps) {
    return new TaskCost(
        hopsPerRank,
        demand.bytes(Medium.NVLINK) > 0,
        demand.bytes(Medium.FABRIC) > 0,
        steps,
        periodSteps);
  }

  public boolean sharesLinksWith(TaskCost other) {
    return (overScaleUp && other.overScaleUp) || (overFabric && other.overFabric);
  }
}
