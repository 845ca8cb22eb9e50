/** The messages between shards and their coordinator, and their lossless delivery between JVMs. */
@NullMarked
package weft.runtime.exchange;

import org.jspecify.annotations.NullMarked;
