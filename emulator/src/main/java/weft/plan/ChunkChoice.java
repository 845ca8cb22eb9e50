package weft.plan;

import java.util.Optional;
import weft.device.ChunkSizes;
import weft.scenario.ClusterSpec;
import weft.scenario.CongestionSpec;
import weft.scenario.NetworkSpec;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;
import weft.topology.Medium;
import weft.workload.Demand;

/** {@code chunk = auto}: the largest chunks whose results stay close to those of single packets. */
final class ChunkChoice {
  private static final int LARGEST_BYTES = 16 << 20;

  /**
   * Chunks in the backlog at which a sender is stopped, so that the threshold keeps its meaning.
   */
  private static final int CHUNKS_PER_BUFFER = 2;

  private static final int CHUNKS_PER_DELICATE_BUFFER = 8;
  private static final int CHUNKS_PER_MARKING_RANGE = 12;
  private static final int CHUNKS_PER_WINDOW = 16;

  /** Turns that a message gets, so that competing ones share a link and do not merely queue. */
  private static final int CHUNKS_PER_MESSAGE = 8;

  /** A flow's own time is a result, while of a collective's messages only the last counts. */
  private static final int CHUNKS_PER_FLOW = 32;

  /** Collectives do not collide on NVLink, where no hash picks the path. */
  private static final int NVLINK_CHUNKS_PER_MESSAGE = 2;

  /**
   * A slice may wait a turn at each GPU that relays it. All those waits may take this share of the
   * run.
   */
  private static final double RELAY_WAIT_SHARE = 0.125;

  private ChunkChoice() {}

  static ChunkSizes choose(Scenario scenario, Demand demand) {
    NetworkSpec network = scenario.network();
    long packetBytes = network.mtu().count();
    boolean flows = scenario.workload() instanceof WorkloadSpec.Flows;
    double fabricBytes = fabricBoundBytes(scenario, flows);
    if (demand.bytes(Medium.FABRIC) > 0) {
      fabricBytes =
          Math.min(
              fabricBytes,
              demand.typicalMessageBytes(Medium.FABRIC)
                  / (flows ? CHUNKS_PER_FLOW : CHUNKS_PER_MESSAGE));
    }
    double nvlinkBytes =
        demand.typicalMessageBytes(Medium.NVLINK)
            / (flows ? CHUNKS_PER_FLOW : NVLINK_CHUNKS_PER_MESSAGE);
    if (demand.relayDepth() > 0) {
      double streamBytes =
          Math.max(
              demand.typicalMessageBytes(Medium.FABRIC), demand.typicalMessageBytes(Medium.NVLINK));
      fabricBytes = Math.min(fabricBytes, RELAY_WAIT_SHARE * streamBytes / demand.relayDepth());
      nvlinkBytes = fabricBytes;
    }
    Optional<Integer> fabricGiven = network.chunk().map(size -> (int) size.count());
    return new ChunkSizes(
        fabricGiven.orElse(wholePackets(fabricBytes, packetBytes)),
        network
            .nvlinkChunk()
            .map(size -> (int) size.count())
            .or(() -> fabricGiven)
            .orElse(wholePackets(nvlinkBytes, packetBytes)));
  }

  /**
   * What the fabric's own thresholds and control loops allow. Faults have no say, so a baseline has
   * the same chunks.
   */
  private static double fabricBoundBytes(Scenario scenario, boolean flows) {
    NetworkSpec network = scenario.network();
    ClusterSpec cluster = scenario.cluster();
    long limitBytes = network.buffers().typicalLimitBytes();
    // Routing by the chunk makes short queues everywhere, which a limit under a link's round trip
    // turns into idle links.
    boolean tight =
        limitBytes
            < cluster
                .linkSpeed()
                .bytesIn(2 * (cluster.linkLatency().ps() + cluster.switchLatency().ps()));
    boolean delicate =
        network.flowControl() == NetworkSpec.FlowControlMode.NONE
            || (network.routing() != NetworkSpec.RoutingMode.ECMP && (flows || tight));
    double bytes =
        (double) limitBytes / (delicate ? CHUNKS_PER_DELICATE_BUFFER : CHUNKS_PER_BUFFER);
    if (network.congestion() instanceof CongestionSpec.Dcqcn dcqcn) {
      return Math.min(
          bytes,
          (double) dcqcn.markAllFrom().count()
              / CHUNKS_PER_MARKING_RANGE
              / (flows ? CHUNKS_PER_FLOW / CHUNKS_PER_MESSAGE : 1));
    }
    double pipeBytes = (double) cluster.linkSpeed().bytesIn(cluster.longestRoundTripPs());
    return network.congestion() instanceof CongestionSpec.Off
        ? bytes
        : Math.min(bytes, pipeBytes / CHUNKS_PER_WINDOW);
  }

  /** Rounds down to a power of two of packets, and at least one. */
  private static int wholePackets(double bytes, long packetBytes) {
    long packets = (long) (Math.min(bytes, LARGEST_BYTES) / packetBytes);
    return (int) (Math.max(1, Long.highestOneBit(packets)) * packetBytes);
  }
}
