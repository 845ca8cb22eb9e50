/**
 * Runs a scenario to its end and hands back the finished run. The other experiments build on it.
 */
@NullMarked
package weft.experiment.run;

import org.jspecify.annotations.NullMarked;
