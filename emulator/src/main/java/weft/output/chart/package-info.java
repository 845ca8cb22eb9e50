/** Charts as SVG. It knows nothing of what they show. */
@NullMarked
package weft.output.chart;

import org.jspecify.annotations.NullMarked;
