/**
 * Point-to-point flows: generated patterns, and files that list them. Uses {@code input} and {@code
 * settings}.
 */
@NullMarked
package weft.traffic;

import org.jspecify.annotations.NullMarked;
