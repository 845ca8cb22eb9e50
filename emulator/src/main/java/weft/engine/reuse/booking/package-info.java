/**
 * Plays a job's rounds operation by operation with their recorded times, and books whole repeats at
 * once.
 */
@NullMarked
package weft.engine.reuse.booking;

import org.jspecify.annotations.NullMarked;
