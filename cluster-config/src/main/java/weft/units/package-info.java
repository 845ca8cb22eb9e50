/** Sizes, rates and times, as users write and read them. Uses only {@code input}. */
@NullMarked
package weft.units;

import org.jspecify.annotations.NullMarked;
