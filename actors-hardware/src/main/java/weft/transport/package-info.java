/**
 * How a GPU cuts messages into chunks for its NIC and its NVLinks, and how lost chunks are sent
 * again. It uses every package of this module but {@code device}.
 */
@NullMarked
package weft.transport;

import org.jspecify.annotations.NullMarked;
