/** Charts as SVG files. It knows nothing of what they show. */
@NullMarked
package weft.plot;

import org.jspecify.annotations.NullMarked;
