/** NCCL's choice of algorithm, protocol and channels, and what its kernels cost. */
@NullMarked
package weft.workload.nccl;

import org.jspecify.annotations.NullMarked;
