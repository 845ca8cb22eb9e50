/** What every reader of users' input shares: its errors, and reading a file. Uses nothing else. */
@NullMarked
package weft.input;

import org.jspecify.annotations.NullMarked;
