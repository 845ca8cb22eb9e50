/** Follows the critical path of a run back from its end, and says what took its time. */
@NullMarked
package weft.engine.path;

import org.jspecify.annotations.NullMarked;
