/**
 * A run as someone watches and steers it: its status, charts, port loads and injected faults. It
 * knows nothing of HTTP.
 */
@NullMarked
package weft.server.live;

import org.jspecify.annotations.NullMarked;
