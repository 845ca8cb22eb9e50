package weft.congestion;

import java.util.Optional;
import weft.event.Site;
import weft.scenario.ClusterSpec;
import weft.scenario.CongestionSpec;
import weft.scenario.Extensions;
import weft.scenario.NetworkSpec;

/**
 * Both halves of a scenario's congestion control. A new scheme is one class, and a line in {@link
 * #of}.
 */
public interface Scheme {
  RateControl newQueuePair();

  Marker newMarker(Site site, long seed);

  /** The scenario's scheme, tuned to its fabric. */
  static Optional<Scheme> of(ClusterSpec cluster, NetworkSpec network) {
    CongestionSpec spec = network.congestion();
    Line line =
        new Line(
            cluster.topology().nicPorts() / cluster.linkSpeed().psPerByte(),
            cluster.longestRoundTripPs(),
            cluster.nicLatency().ps(),
            (int) network.mtu().count());
    if (spec instanceof CongestionSpec.Dcqcn dcqcn) {
      return Optional.of(new Dcqcn(dcqcn, line));
    }
    if (spec instanceof CongestionSpec.Hpcc hpcc) {
      return Optional.of(new Hpcc(hpcc, line));
    }
    if (spec instanceof CongestionSpec.Extension added) {
      return Optional.of(
          new Governed(
              Extensions.part(Extensions.Kind.CONGESTION_CONTROL, added.name(), WindowLaw.class),
              line));
    }
    return spec instanceof CongestionSpec.Swift swift
        ? Optional.of(new Swift(swift, line))
        : Optional.empty();
  }

  /** The fabric, as a scheme is tuned to it. */
  record Line(double bytesPerPs, long baseRttPs, long nicLatencyPs, int mtuBytes) {
    /** The bytes in flight at line rate. */
    double pipeBytes() {
      return bytesPerPs * baseRttPs;
    }
  }
}
