/**
 * What passes between devices (events and chunks), the counters that devices keep, and the contract
 * by which the engine delivers events.
 */
@NullMarked
package weft.event;

import org.jspecify.annotations.NullMarked;
