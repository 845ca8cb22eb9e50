/** Readers of a fabric's state: which links are down, slow or lossy. They know no topology. */
@NullMarked
package weft.formats.state;

import org.jspecify.annotations.NullMarked;
