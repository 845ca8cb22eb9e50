package weft.transport;

import java.util.Optional;
import java.util.function.Supplier;
import weft.congestion.CongestionScheme;
import weft.event.ShardContext;
import weft.scenario.spec.RecoverySpec;

/**
 * What the transports of all GPUs of one shard share.
 *
 * @param chunkSizes the current ones; they change between the phases of a job
 * @param acksEveryChunk whether chunks can be lost or overtaken, so that the last cannot speak for
 *     all
 */
public record TransportModel(
    ShardContext context,
    Framing framing,
    Supplier<ChunkSizes> chunkSizes,
    int queuePairs,
    boolean acksEveryChunk,
    Optional<CongestionScheme> congestion,
    RecoverySpec recovery,
    Failover failover) {}
