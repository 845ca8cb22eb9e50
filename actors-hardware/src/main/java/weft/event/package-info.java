/**
 * What passes between devices, and the contract by which the engine carries it. Uses nothing else.
 */
@NullMarked
package weft.event;

import org.jspecify.annotations.NullMarked;
