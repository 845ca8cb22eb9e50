/** The kind of workload that replays a trace. Training builds on it. */
@NullMarked
package weft.workload.trace;

import org.jspecify.annotations.NullMarked;
