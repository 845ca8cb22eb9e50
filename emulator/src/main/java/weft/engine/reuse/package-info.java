/**
 * A run that reuses times: each kind of operation is emulated once, in an excerpt, and its other
 * occurrences are booked.
 */
@NullMarked
package weft.engine.reuse;

import org.jspecify.annotations.NullMarked;
