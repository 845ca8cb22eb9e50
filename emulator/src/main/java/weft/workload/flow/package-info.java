/** The kind of workload that sends point-to-point flows. */
@NullMarked
package weft.workload.flow;

import org.jspecify.annotations.NullMarked;
