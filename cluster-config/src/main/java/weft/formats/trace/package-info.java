/** Readers of Chakra, AICB and GOAL traces, and the writer of GOAL. */
@NullMarked
package weft.formats.trace;

import org.jspecify.annotations.NullMarked;
