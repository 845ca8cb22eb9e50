/** The contract between a GPU and the workload that it runs. Uses nothing else. */
@NullMarked
package weft.program;

import org.jspecify.annotations.NullMarked;
