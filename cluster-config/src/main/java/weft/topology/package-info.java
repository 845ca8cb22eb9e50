/**
 * How devices are wired, and which ports lead towards a GPU. A fabric is computed from coordinates,
 * and takes the same memory at any size; a scale-up domain is a graph. Uses {@code input} and
 * {@code units}.
 */
@NullMarked
package weft.topology;

import org.jspecify.annotations.NullMarked;
