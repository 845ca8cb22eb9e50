package weft.workload.schedule;

import java.util.function.IntUnaryOperator;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.NetworkSpec;
import weft.topology.Medium;
import weft.topology.Topology;

/**
 * A scenario's latencies and speeds, as algorithms see them. Each step also costs {@code
 * softwarePs}, and {@code gpuOf} says where a rank is.
 */
public record MachineCosts(
    ClusterSpec cluster, NetworkSpec network, long softwarePs, IntUnaryOperator gpuOf)
    implements CollectiveRequest.Costs {
  /** When every uplink is wanted, hashing puts about this many flows on the busiest. */
  private static final double HASH_COLLISIONS = 4;

  @Override
  public double latencyPs(int from, int to) {
    int src = gpuOf.applyAsInt(from);
    int dst = gpuOf.applyAsInt(to);
    Topology topology = cluster.topology();
    if (topology.mediumBetween(src, dst) == Medium.NVLINK) {
      return softwarePs + 2.0 * cluster.nvlink().map(nvlink -> nvlink.latency().ps()).orElse(0L);
    }
    double links = topology.hops(src, dst);
    return softwarePs
        + links * cluster.linkLatency().ps()
        + (links - 1) * cluster.switchLatency().ps()
        + cluster.nicLatency().ps()
        + (topology.siteOf(src) == topology.siteOf(dst) ? 0 : cluster.wan().latency().ps());
  }

  @Override
  public double nvlinkPsPerByte() {
    return cluster.nvlinkPsPerByte();
  }

  @Override
  public double nicPsPerByte() {
    return cluster.linkSpeed().psPerByte()
        / Math.max(1, cluster.topology().nicPorts())
        * (1 + (double) network.header().count() / network.mtu().count());
  }

  @Override
  public double contentionFactor(int distance) {
    Topology topology = cluster.topology();
    return topology.hops(gpuOf.applyAsInt(0), gpuOf.applyAsInt(distance)) > 2
        ? HASH_COLLISIONS + topology.oversubscription() - 1
        : 1;
  }
}
