/** Finds the failures that cost a workload most. */
@NullMarked
package weft.experiment.weakest;

import org.jspecify.annotations.NullMarked;
