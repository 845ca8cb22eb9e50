/**
 * NCCL: which algorithm and protocol it picks, how many channels it gives them, and what its
 * kernels cost. Uses {@code collective}, whose schedules move the data.
 */
@NullMarked
package weft.nccl;

import org.jspecify.annotations.NullMarked;
