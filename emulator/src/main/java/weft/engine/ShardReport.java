package weft.engine;

import java.util.List;
import weft.event.Tally;
import weft.workload.Journal;

/**
 * What one shard has to say when a run ends.
 *
 * @param flows as {@link Journal#packedFlows} packs them
 * @param ports as {@link PortRow#pack} packs them; empty unless asked for
 */
public record ShardReport(
    Tally tally, int actors, List<Journal.RankRow> ranks, long[] flows, long[] ports) {}
