/** The hardware that Weft knows: the presets, the GPU models and the kinds of cable. */
@NullMarked
package weft.catalogue;

import org.jspecify.annotations.NullMarked;
