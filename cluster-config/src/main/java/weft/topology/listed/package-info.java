/** A fabric that a file lists link by link, and the routes through it. */
@NullMarked
package weft.topology.listed;

import org.jspecify.annotations.NullMarked;
