/** Flows, the patterns that generate them, and the collective operations. */
@NullMarked
package weft.traffic;

import org.jspecify.annotations.NullMarked;
