/**
 * HOCON text as checked, typed settings that remember where they were written. It knows no key by
 * name.
 */
@NullMarked
package weft.settings;

import org.jspecify.annotations.NullMarked;
