package weft.engine;

import java.util.List;
import weft.event.Incidents;
import weft.event.Meters;
import weft.event.Tally;
import weft.workload.Journal;

/**
 * What one shard has to say when a run ends. Ranks, flows and breaks are those of the last attempt.
 *
 * @param flows as {@link Journal#packedFlows} packs them
 * @param spans as {@link Journal#packedSpans} packs them
 * @param ports as {@link PortRow#pack} packs them
 * @param waits empty unless the job stalled
 */
public record ShardReport(
    Tally tally,
    int actors,
    List<Journal.RankRow> ranks,
    long[] flows,
    long[] spans,
    long[] ports,
    List<Incidents.Toll> tolls,
    List<Incidents.Break> breaks,
    List<Wait> waits,
    Meters meters) {}
