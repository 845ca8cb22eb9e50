/** The {@code weft} command, with a class for each subcommand. No other package uses it. */
@NullMarked
package weft.cli;

import org.jspecify.annotations.NullMarked;
