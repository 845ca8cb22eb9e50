/**
 * Routes the streams of an operation over the cluster without moving chunks, which gives the bytes
 * of every port.
 */
@NullMarked
package weft.engine.reuse.route;

import org.jspecify.annotations.NullMarked;
