/**
 * The devices, the actor around each, and their assembly from a scenario. Uses the rest of this
 * module.
 */
@NullMarked
package weft.device;

import org.jspecify.annotations.NullMarked;
