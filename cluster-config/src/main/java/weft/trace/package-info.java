/**
 * Recorded workloads: each rank's tasks and their dependencies, read from Chakra, AICB and GOAL
 * files. Uses {@code input}, {@code settings} and {@code traffic}.
 */
@NullMarked
package weft.trace;

import org.jspecify.annotations.NullMarked;
