/** Run folders: writing them, opening them again, and their HTML report and Perfetto trace. */
@NullMarked
package weft.output.report;

import org.jspecify.annotations.NullMarked;
