/**
 * How a switch picks an output port, and how it learns of dead links. It uses {@code port} and the
 * topology.
 */
@NullMarked
package weft.routing;

import org.jspecify.annotations.NullMarked;
