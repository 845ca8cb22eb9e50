/**
 * Pictures of topologies. Devices that are too many to draw are gathered into boxes. Uses {@code
 * plot}.
 */
@NullMarked
package weft.drawing;

import org.jspecify.annotations.NullMarked;
