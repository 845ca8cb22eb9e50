/** How a JVM joins a Pekko cluster, and which members hold a run's shards. */
@NullMarked
package weft.runtime.membership;

import org.jspecify.annotations.NullMarked;
