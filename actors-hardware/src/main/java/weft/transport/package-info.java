/**
 * How a GPU turns messages into chunks, on its NIC and on NVLink. Uses {@code port} and {@code
 * program}.
 */
@NullMarked
package weft.transport;

import org.jspecify.annotations.NullMarked;
