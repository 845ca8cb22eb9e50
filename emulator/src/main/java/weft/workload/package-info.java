/**
 * Turns a scenario's workload into a program for each GPU. Uses {@code collective}, {@code program}
 * and the scenario.
 */
@NullMarked
package weft.workload;

import org.jspecify.annotations.NullMarked;
