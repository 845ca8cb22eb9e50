/**
 * A run's result: its figures, and their forms as JSON, as text and as a run folder. Uses {@code
 * cluster} and what that uses.
 */
@NullMarked
package weft.result;

import org.jspecify.annotations.NullMarked;
