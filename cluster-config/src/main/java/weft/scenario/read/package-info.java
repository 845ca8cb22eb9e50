/**
 * Turns text and presets into a scenario, or refuses them. Each registered {@link WorkloadReader}
 * reads its own kind of workload.
 */
@NullMarked
package weft.scenario.read;

import org.jspecify.annotations.NullMarked;
