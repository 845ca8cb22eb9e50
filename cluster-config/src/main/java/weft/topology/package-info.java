/**
 * The devices of a cluster and their wiring: Clos fabrics, scale-up domains, tori and optical pods.
 * Routes are computed from the structure, so nothing here holds a table of all pairs.
 */
@NullMarked
package weft.topology;

import org.jspecify.annotations.NullMarked;
