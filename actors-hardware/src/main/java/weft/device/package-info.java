/**
 * The devices, the actor around each, and the factory that builds them from a scenario. It uses the
 * rest of this module.
 */
@NullMarked
package weft.device;

import org.jspecify.annotations.NullMarked;
