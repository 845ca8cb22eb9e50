/**
 * What is settled before a run: chunk sizes, and whether it fits. Uses {@code workload} and the
 * hardware.
 */
@NullMarked
package weft.plan;

import org.jspecify.annotations.NullMarked;
