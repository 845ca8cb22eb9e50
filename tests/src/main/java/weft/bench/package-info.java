/**
 * Benchmarks and the validation against measurements, which {@code tests/bench} and {@code
 * tests/validate} start.
 */
@NullMarked
package weft.bench;

import org.jspecify.annotations.NullMarked;
