/** Ports, their queues, and the flow control between the two ends of a link. Uses {@code event}. */
@NullMarked
package weft.port;

import org.jspecify.annotations.NullMarked;
