/**
 * The kind of workload that runs one collective over all GPUs. Traces use it for their own
 * collectives.
 */
@NullMarked
package weft.workload.collective;

import org.jspecify.annotations.NullMarked;
