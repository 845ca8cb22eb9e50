/**
 * The actor that holds one shard and takes it through the rounds of a run, and the dispatcher and
 * mailbox of its devices.
 */
@NullMarked
package weft.runtime.shard;

import org.jspecify.annotations.NullMarked;
