/** The Prometheus series of a JVM and of its runs, through Micrometer. */
@NullMarked
package weft.server.metrics;

import org.jspecify.annotations.NullMarked;
