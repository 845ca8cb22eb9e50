package weft.workload;

import weft.topology.Medium;

/**
 * What one send or collective of a trace asks of the network and of the engine.
 *
 * @param hopsPerRank chunk-hops, as estimated
 * @param periodSteps as {@link Schedule#periodSteps}
 */
public record Effort(
    double hopsPerRank, boolean overScaleUp, boolean overFabric, int steps, int periodSteps) {

  static Effort of(Demand demand, double hopsPerRank, int steps, int periodSteps) {
    return new Effort(
        hopsPerRank,
        demand.bytes(Medium.NVLINK) > 0,
        demand.bytes(Medium.FABRIC) > 0,
        steps,
        periodSteps);
  }

  public boolean sharesLinksWith(Effort other) {
    return (overScaleUp && other.overScaleUp) || (overFabric && other.overFabric);
  }
}
