package weft.runtime.control;

import java.util.List;
import weft.engine.core.RunEnding;
import weft.engine.core.ShardReport;
import weft.runtime.exchange.ExchangeStats;

/** How a run ended, as its shards tell it, and on how many JVMs. */
public record RunOutcome(
    List<ShardReport> reports,
    RunEnding ending,
    int jvms,
    int threads,
    ExchangeStats exchangeStats) {}
