package weft.runtime.exchange;

import org.jspecify.annotations.Nullable;

/**
 * What the first member tells all the others with an exchange, so that they act on it at the same
 * emulated time.
 *
 * @param limitPs no round that begins later may be run yet
 * @param amendment the scenario's new text
 */
public record ClockControl(
    long limitPs,
    boolean cancel,
    boolean sample,
    boolean count,
    boolean save,
    @Nullable String amendment) {
  /** The limit of a clock that stands still. */
  public static final long HELD_PS = -1;
}
