/** How a switch picks one of its shortest ways to a GPU. Uses {@code event} and the topology. */
@NullMarked
package weft.routing;

import org.jspecify.annotations.NullMarked;
