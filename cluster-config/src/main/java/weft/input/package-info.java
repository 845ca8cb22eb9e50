/**
 * What every reader of users' input shares: the errors, their wording, and reading a text file. It
 * uses no other package.
 */
@NullMarked
package weft.input;

import org.jspecify.annotations.NullMarked;
