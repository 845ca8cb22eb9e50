package weft.transport;

import java.util.Optional;
import weft.congestion.Scheme;
import weft.event.Site;
import weft.scenario.RecoverySpec;

/**
 * What the transports of all GPUs of one shard share.
 *
 * @param acksEveryChunk whether chunks can be lost or overtaken, so that the last cannot speak for
 *     all
 */
public record TransportModel(
    Site site,
    Framing framing,
    Grain grain,
    int queuePairs,
    boolean acksEveryChunk,
    Optional<Scheme> congestion,
    RecoverySpec recovery,
    Detours detours) {}
