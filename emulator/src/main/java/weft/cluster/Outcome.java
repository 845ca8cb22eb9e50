package weft.cluster;

import java.util.List;
import weft.engine.Ending;
import weft.engine.ShardReport;

/** How a run ended, as its shards tell it, and on how many JVMs. */
public record Outcome(List<ShardReport> reports, Ending ending, int jvms, Lockstep lockstep) {}
