package weft.congestion;

import java.util.Optional;
import weft.event.ShardContext;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.CongestionSpec;
import weft.scenario.spec.Extensions;
import weft.scenario.spec.NetworkSpec;

/**
 * The two halves of congestion control: the NIC's and the switch's. A new scheme is one class, and
 * a line in {@link #of}.
 */
public interface CongestionScheme {
  RateControl newQueuePair();

  CongestionMarker newMarker(ShardContext context, long seed);

  /** The scenario's scheme, tuned to its fabric. */
  static Optional<CongestionScheme> of(ClusterSpec cluster, NetworkSpec network) {
    CongestionSpec spec = network.congestion();
    Fabric fabric =
        new Fabric(
            cluster.topology().nicPorts() / cluster.linkSpeed().psPerByte(),
            cluster.longestRoundTripPs(),
            cluster.nicLatency().ps(),
            (int) network.mtu().count());
    if (spec instanceof CongestionSpec.Dcqcn dcqcn) {
      return Optional.of(new Dcqcn(dcqcn, fabric));
    }
    if (spec instanceof CongestionSpec.Hpcc hpcc) {
      return Optional.of(new Hpcc(hpcc, fabric));
    }
    if (spec instanceof CongestionSpec.Extension added) {
      return Optional.of(
          new ExtensionScheme(
              Extensions.part(Extensions.Kind.CONGESTION_CONTROL, added.name(), WindowLaw.class),
              fabric));
    }
    return spec instanceof CongestionSpec.Swift swift
        ? Optional.of(new Swift(swift, fabric))
        : Optional.empty();
  }

  /** The speed and round trip of the fabric, from which a scheme derives its parameters. */
  record Fabric(double bytesPerPs, long baseRttPs, long nicLatencyPs, int mtuBytes) {
    /** The bandwidth-delay product. */
    double pipeBytes() {
      return bytesPerPs * baseRttPs;
    }
  }
}
