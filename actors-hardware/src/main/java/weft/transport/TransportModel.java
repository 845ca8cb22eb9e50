package weft.transport;

import java.util.Optional;
import java.util.function.Supplier;
import weft.congestion.CongestionScheme;
import weft.event.ShardContext;
import weft.scenario.spec.RecoverySpec;

/**
 * What the transports of all GPUs of one shard share.
 *
 * @param chunkSizes the current sizes, which change between the phases of a job
 * @param acksEveryChunk true if chunks can be lost or reordered, so that an ACK of the last one
 *     does not cover the message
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
