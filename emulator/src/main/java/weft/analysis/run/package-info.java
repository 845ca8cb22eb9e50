/** Puts the shards' reports of a finished run together into its result. */
@NullMarked
package weft.analysis.run;

import org.jspecify.annotations.NullMarked;
