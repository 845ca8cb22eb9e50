/**
 * Finds the algorithms that users have written against {@code weft.api}, and adapts them to the
 * engine.
 */
@NullMarked
package weft.extension;

import org.jspecify.annotations.NullMarked;
