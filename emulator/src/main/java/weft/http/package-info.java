/**
 * HTTP for Weft's own routes: who may call, routing, limits and errors. It knows no route itself.
 */
@NullMarked
package weft.http;

import org.jspecify.annotations.NullMarked;
