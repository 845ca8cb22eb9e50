/**
 * What a collective algorithm produces, a {@link Schedule} of channels and steps, and the program
 * that runs a schedule on one GPU.
 */
@NullMarked
package weft.workload.schedule;

import org.jspecify.annotations.NullMarked;
