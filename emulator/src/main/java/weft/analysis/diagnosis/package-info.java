/** Why a run took longer than its ideal. It reads what a finished run has counted. */
@NullMarked
package weft.analysis.diagnosis;

import org.jspecify.annotations.NullMarked;
