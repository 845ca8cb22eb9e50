/** Benchmarks, which run the launcher as a user would. {@code tests/bench} starts them. */
@NullMarked
package weft.bench;

import org.jspecify.annotations.NullMarked;
