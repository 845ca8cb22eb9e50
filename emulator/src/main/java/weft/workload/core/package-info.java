/**
 * The contract that every kind of workload fulfils, starting at {@link WorkloadKind}, and the parts
 * that kinds share. The layers above know workloads only through this package, and by their
 * progress.
 */
@NullMarked
package weft.workload.core;

import org.jspecify.annotations.NullMarked;
