/**
 * Collective algorithms as lazy schedules, and the program that runs one on a GPU. Uses {@code
 * program} and the scenario; it knows nothing of the engine.
 */
@NullMarked
package weft.collective;

import org.jspecify.annotations.NullMarked;
