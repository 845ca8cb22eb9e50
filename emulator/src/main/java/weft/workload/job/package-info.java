/** The kind of workload that places several jobs, each of any other kind, on one fabric. */
@NullMarked
package weft.workload.job;

import org.jspecify.annotations.NullMarked;
