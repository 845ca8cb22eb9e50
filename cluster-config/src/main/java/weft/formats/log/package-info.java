/** Readers of a fleet's logs: its jobs and its failures. They know no topology. */
@NullMarked
package weft.formats.log;

import org.jspecify.annotations.NullMarked;
