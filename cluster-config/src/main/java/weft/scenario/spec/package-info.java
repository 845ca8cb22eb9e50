/**
 * A checked, immutable scenario. The rest of Weft reads these records, never configuration text.
 */
@NullMarked
package weft.scenario.spec;

import org.jspecify.annotations.NullMarked;
