/**
 * HOCON text as checked, typed settings that remember where they were written. Knows no key by
 * name; uses {@code input} and {@code units}.
 */
@NullMarked
package weft.settings;

import org.jspecify.annotations.NullMarked;
