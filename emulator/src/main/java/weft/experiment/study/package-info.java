/** Built-in studies whose answers take more than a sweep. */
@NullMarked
package weft.experiment.study;

import org.jspecify.annotations.NullMarked;
