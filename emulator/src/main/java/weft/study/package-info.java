/** Questions whose answers take more than a sweep. Uses {@code measure} and {@code result}. */
@NullMarked
package weft.study;

import org.jspecify.annotations.NullMarked;
