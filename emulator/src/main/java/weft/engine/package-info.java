/**
 * Conservative discrete-event simulation of one shard's devices, in time windows. It knows nothing
 * of threads or JVMs. Uses {@code plan} and the hardware.
 */
@NullMarked
package weft.engine;

import org.jspecify.annotations.NullMarked;
