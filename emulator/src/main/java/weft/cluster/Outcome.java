package weft.cluster;

import java.util.List;
import java.util.OptionalLong;
import weft.engine.ShardReport;

/**
 * How a run ended, as its shards tell it.
 *
 * @param cancelledAtPs empty if the run fell quiet by itself
 */
public record Outcome(List<ShardReport> reports, OptionalLong cancelledAtPs) {}
