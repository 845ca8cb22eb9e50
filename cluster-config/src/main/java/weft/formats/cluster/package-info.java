/**
 * Readers of other tools' cluster files. Each fills a {@link Netlist}, from which a topology is
 * assembled.
 */
@NullMarked
package weft.formats.cluster;

import org.jspecify.annotations.NullMarked;
