/**
 * Runs the engine's shards on a Pekko cluster: their placement, the exchange between them, and the
 * JVMs they live in. Uses {@code engine} and {@code plan}.
 */
@NullMarked
package weft.cluster;

import org.jspecify.annotations.NullMarked;
