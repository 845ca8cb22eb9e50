/** The contract between a GPU and the workload that runs on it. It uses no other package. */
@NullMarked
package weft.program;

import org.jspecify.annotations.NullMarked;
