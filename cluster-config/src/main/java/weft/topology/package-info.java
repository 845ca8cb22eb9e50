/**
 * How devices are wired, and which ports lead towards a GPU. Everything is computed from
 * coordinates, so a topology takes the same memory at any size. Uses {@code input} and {@code
 * units}.
 */
@NullMarked
package weft.topology;

import org.jspecify.annotations.NullMarked;
