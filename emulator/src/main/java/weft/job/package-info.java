/**
 * The job over a run's life: its attempts, and what it does when it stalls. Uses {@code workload}
 * and the scenario.
 */
@NullMarked
package weft.job;

import org.jspecify.annotations.NullMarked;
