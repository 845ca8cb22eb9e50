/**
 * A validated, immutable scenario, and how it is read from text and presets. Past this package
 * nobody reads configuration text. Uses the other packages of this module.
 */
@NullMarked
package weft.scenario;

import org.jspecify.annotations.NullMarked;
