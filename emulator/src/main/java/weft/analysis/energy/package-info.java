/** A run's power over time, its energy and its cost. */
@NullMarked
package weft.analysis.energy;

import org.jspecify.annotations.NullMarked;
