/** What is settled before a run: its chunk sizes, its shortcuts, and whether it fits in memory. */
@NullMarked
package weft.engine.plan;

import org.jspecify.annotations.NullMarked;
