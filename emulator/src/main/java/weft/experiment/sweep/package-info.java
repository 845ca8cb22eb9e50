/** Many runs side by side: sweeps, comparisons and Pareto fronts. */
@NullMarked
package weft.experiment.sweep;

import org.jspecify.annotations.NullMarked;
