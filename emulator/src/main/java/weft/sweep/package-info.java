/**
 * Many runs set against each other: sweeps, comparisons and Pareto fronts. Uses {@code result} and
 * {@code plot}.
 */
@NullMarked
package weft.sweep;

import org.jspecify.annotations.NullMarked;
