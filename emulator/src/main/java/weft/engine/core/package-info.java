/**
 * The discrete-event simulation of one shard's devices, in time windows. It knows nothing of
 * threads or JVMs.
 */
@NullMarked
package weft.engine.core;

import org.jspecify.annotations.NullMarked;
