/** Inference serving: requests, a router, and replicas that batch them. */
@NullMarked
package weft.workload.serving;

import org.jspecify.annotations.NullMarked;
