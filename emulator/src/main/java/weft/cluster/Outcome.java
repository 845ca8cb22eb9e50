package weft.cluster;

import weft.engine.Ending;
import java.util.List;
import weft.engine.ShardReport;
/** How a run ended, as its shards tell it, and on how many JVMs. */
public record Outcome(List<ShardReport> reports, Ending ending, int jvms) {}
