/**
 * Clusters from other tools' files. Each reader gives a {@code Netlist}, from which the topology is
 * built. Uses {@code input}, {@code units}, {@code settings}, {@code topology} and {@code fault}.
 */
@NullMarked
package weft.imports;

import org.jspecify.annotations.NullMarked;
