/** Counts what a cluster is made of, with the rated power and the price of each part. */
@NullMarked
package weft.inventory;

import org.jspecify.annotations.NullMarked;
