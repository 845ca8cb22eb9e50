/** Readers of files of flows and of flow sizes. */
@NullMarked
package weft.formats.traffic;

import org.jspecify.annotations.NullMarked;
