/** Turns a model and its parallel layout into a trace of training steps. Uses {@code trace}. */
@NullMarked
package weft.training;

import org.jspecify.annotations.NullMarked;
