/** The server and its workers: the queue and store of runs, the routes, and a client for them. */
@NullMarked
package weft.server;

import org.jspecify.annotations.NullMarked;
