/** The {@code weft} command. It may use every other package, and none uses it. */
@NullMarked
package weft.cli;

import org.jspecify.annotations.NullMarked;
