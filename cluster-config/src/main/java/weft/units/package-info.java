/** Times, sizes and bandwidths, and how they are parsed and printed. It uses only {@code input}. */
@NullMarked
package weft.units;

import org.jspecify.annotations.NullMarked;
