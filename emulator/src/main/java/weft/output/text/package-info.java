/** Results and clusters as text, tables and JSON. */
@NullMarked
package weft.output.text;

import org.jspecify.annotations.NullMarked;
