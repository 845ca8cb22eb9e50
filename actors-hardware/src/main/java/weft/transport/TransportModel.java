package weft.transport;

import java.util.Optional;
import java.util.function.Supplier;
import weft.congestion.CongestionScheme;
import weft.event.ShardContext;
import weft.loss.LossRecovery;
import weft.port.Ports;
import weft.routing.ReturnPaths;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.CongestionSpec;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;

/**
 * What the transports of all GPUs of one shard share.
 *
 * @param chunkSizes the current sizes, which change between the phases of a job
 * @param keepsQueuePairs false if no packet can be lost, time out or be held back. Queue pairs then
 *     need no state and no ACKs, and the result is the same.
 */
public record TransportModel(
    ShardContext context,
    Ports ports,
    ClusterSpec cluster,
    NetworkSpec network,
    RecoverySpec recovery,
    Framing framing,
    Supplier<ChunkSizes> chunkSizes,
    boolean keepsQueuePairs,
    Optional<CongestionScheme> congestion,
    LossRecovery lossRecovery,
    Failover failover,
    ReturnPaths returnPaths) {
  /** No queue that moves holds a packet this long. */
  private static final double LONGEST_WAIT_PS = 1e11;

  /** Whether a run needs the state of queue pairs. A {@code live} one may be given faults. */
  public static boolean needsQueuePairs(Scenario scenario, boolean live) {
    NetworkSpec network = scenario.network();
    double slowest =
        scenario.faults().stream()
            .mapToDouble(fault -> fault.type().slowsLinks() ? fault.level() : 0)
            .min()
            .orElse(1);
    return live
        || scenario.recovery().timeout().ps() * slowest < LONGEST_WAIT_PS
        || !network.flowControl().isLossless()
        || network.buffers().watchdog().isPresent()
        || !(network.congestion() instanceof CongestionSpec.Off)
        || network.routing() == NetworkSpec.RoutingMode.ENTROPY
        || network.acks().mode() != NetworkSpec.AckMode.FREE;
  }
}
