package weft.transport;

import java.util.Optional;
import weft.congestion.CongestionScheme;
import weft.event.ShardContext;
import weft.scenario.spec.RecoverySpec;

/**
 * What the transports of all GPUs of one shard share.
 *
 * @param acksEveryChunk whether chunks can be lost or overtaken, so that the last cannot speak for
 *     all
 */
public record TransportModel(
    ShardContext context,
    Framing framing,
    Grain grain,
    int queuePairs,
    boolean acksEveryChunk,
    Optional<CongestionScheme> congestion,
    RecoverySpec recovery,
    Failover failover) {}
