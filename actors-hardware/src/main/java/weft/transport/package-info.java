/**
 * How a GPU turns messages into chunks, on its NIC and on NVLink, and how it recovers those that
 * are lost. Uses {@code port}, {@code routing}, {@code congestion} and {@code program}.
 */
@NullMarked
package weft.transport;

import org.jspecify.annotations.NullMarked;
