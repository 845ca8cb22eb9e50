/** The options and helpers that several commands share. */
@NullMarked
package weft.cli.shared;

import org.jspecify.annotations.NullMarked;
