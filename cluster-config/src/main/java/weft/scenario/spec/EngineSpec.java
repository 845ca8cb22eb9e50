package weft.scenario.spec;

import java.util.Optional;
import weft.units.Time;

/**
 * How the engine runs a scenario.
 *
 * @param pace wall seconds per emulated second, at least
 * @param wholeHops the work up to which a run takes no excerpts and mirrors no rails; empty to
 *     leave it to the plan
 * @param stopAt the emulated time at which an unfinished run is cancelled
 */
public record EngineSpec(
    boolean shortcuts, double pace, Optional<Time> stopAt, Optional<Long> wholeHops) {}
