/**
 * The shortcut for training. Each distinct send and collective is emulated once, in an excerpt of
 * the job. One GPU then runs the script of each pipeline stage with those times.
 */
@NullMarked
package weft.engine.reuse;

import org.jspecify.annotations.NullMarked;
