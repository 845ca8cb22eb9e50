/**
 * Weft against real machines: nccl-tests' logs and table, the emulation of what they measured, and
 * the fitting of parameters to them. Uses {@code cluster} and {@code result}.
 */
@NullMarked
package weft.measure;

import org.jspecify.annotations.NullMarked;
