/** Times collectives as nccl-tests does, reads its logs, and fits NCCL's costs to them. */
@NullMarked
package weft.experiment.calibration;

import org.jspecify.annotations.NullMarked;
