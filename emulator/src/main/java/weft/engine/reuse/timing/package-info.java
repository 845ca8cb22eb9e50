/**
 * Finds how long an operation takes under given faults: it routes all of its groups, and emulates
 * those that decide.
 */
@NullMarked
package weft.engine.reuse.timing;

import org.jspecify.annotations.NullMarked;
