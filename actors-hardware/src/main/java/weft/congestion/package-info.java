/**
 * Congestion control: what switches write into chunks, and how a queue pair answers. Uses {@code
 * event} and the scenario.
 */
@NullMarked
package weft.congestion;

import org.jspecify.annotations.NullMarked;
