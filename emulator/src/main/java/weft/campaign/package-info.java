/** Days or months of one job: failures are drawn, and the steps between them emulated. */
@NullMarked
package weft.campaign;

import org.jspecify.annotations.NullMarked;
