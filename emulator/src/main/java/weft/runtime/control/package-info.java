/** Starts, steers and ends runs on a Pekko cluster. {@link Member} is the way in. */
@NullMarked
package weft.runtime.control;

import org.jspecify.annotations.NullMarked;
