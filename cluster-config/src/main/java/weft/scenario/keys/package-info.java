/**
 * The keys of a scenario, each with its range. A kind of workload declares its own keys in its own
 * package.
 */
@NullMarked
package weft.scenario.keys;

import org.jspecify.annotations.NullMarked;
