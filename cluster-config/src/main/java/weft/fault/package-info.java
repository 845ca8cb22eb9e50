/**
 * Faults, with their targets resolved to links and GPUs, and the health of every link as a function
 * of time. Uses {@code input}, {@code units} and {@code topology}.
 */
@NullMarked
package weft.fault;

import org.jspecify.annotations.NullMarked;
