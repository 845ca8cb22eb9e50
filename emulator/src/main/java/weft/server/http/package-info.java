/**
 * Serves HTTP: access control, routing, limits and errors. It knows no route, and nothing of runs.
 */
@NullMarked
package weft.server.http;

import org.jspecify.annotations.NullMarked;
