/**
 * A run as someone watches it: its status, charts and heat map, and the faults that they give it.
 * Uses {@code cluster} and {@code result}, and knows nothing of HTTP.
 */
@NullMarked
package weft.live;

import org.jspecify.annotations.NullMarked;
