/** Which GPUs a job gets, and how its ranks lie on them. */
@NullMarked
package weft.workload.placement;

import org.jspecify.annotations.NullMarked;
