package weft.scenario.spec;

import java.util.Optional;
import weft.units.Time;

/**
 * How the engine runs a scenario.
 *
 * @param pace wall seconds per emulated second, at least
 * @param wholeHops the work up to which a run is emulated whole; empty to leave it to the plan
 * @param roundHops the work up to which whole rounds of all jobs are emulated together; empty
 *     likewise
 * @param excerptHops the work that the excerpt of one operation should keep to; empty likewise
 * @param streamHops the work above which an operation that streams is emulated only in part
 * @param stripeTurns whether the NVLink stripes of a long stream take turns, in larger chunks
 * @param faultRuns how many further runs may measure what the faults cost; empty to leave it to the
 *     size of the run
 * @param pathEntries what each GPU logs for the critical path; empty to leave it to their number
 * @param stopAt the emulated time at which an unfinished run is cancelled
 */
public record EngineSpec(
    boolean shortcuts,
    double pace,
    Optional<Time> stopAt,
    Optional<Long> wholeHops,
    Optional<Long> roundHops,
    Optional<Long> excerptHops,
    long streamHops,
    boolean stripeTurns,
    Optional<Integer> faultRuns,
    Optional<Integer> pathEntries) {}
