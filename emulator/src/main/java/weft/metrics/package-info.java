/**
 * The Prometheus series of a JVM and of its runs, through Micrometer. Uses {@code live} and {@code
 * cluster}.
 */
@NullMarked
package weft.metrics;

import org.jspecify.annotations.NullMarked;
