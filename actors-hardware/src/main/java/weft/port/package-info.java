/**
 * Ports, their virtual lanes and queues, and the flow control between the two ends of a link. It
 * uses {@code event}.
 */
@NullMarked
package weft.port;

import org.jspecify.annotations.NullMarked;
