/**
 * Emulates excerpts: some groups of one operation, chunk by chunk, on an otherwise idle cluster.
 */
@NullMarked
package weft.engine.reuse.excerpt;

import org.jspecify.annotations.NullMarked;
