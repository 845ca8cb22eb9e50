/** Pictures of a cluster's wiring, for {@code weft topo --svg}. */
@NullMarked
package weft.output.drawing;

import org.jspecify.annotations.NullMarked;
