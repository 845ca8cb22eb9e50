/**
 * The server and its workers: the queue and store of runs, the routes, and a client of them. Uses
 * {@code live}, {@code metrics}, {@code http} and {@code cluster}.
 */
@NullMarked
package weft.server;

import org.jspecify.annotations.NullMarked;
