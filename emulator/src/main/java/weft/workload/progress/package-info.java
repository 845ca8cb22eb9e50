/** How far the ranks of a workload have come, as their programs report it while they run. */
@NullMarked
package weft.workload.progress;

import org.jspecify.annotations.NullMarked;
