/** The result of a run, as plain records that match {@code result.json}. */
@NullMarked
package weft.analysis.result;

import org.jspecify.annotations.NullMarked;
