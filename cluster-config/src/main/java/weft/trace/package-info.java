/** Traces: each rank's tasks and their dependencies, with sends matched to receives. */
@NullMarked
package weft.trace;

import org.jspecify.annotations.NullMarked;
