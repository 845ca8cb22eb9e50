/**
 * Days or months of one job. Failures are drawn at random, and a step is emulated for each state of
 * the cluster.
 */
@NullMarked
package weft.experiment.campaign;

import org.jspecify.annotations.NullMarked;
