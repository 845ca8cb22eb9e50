/**
 * Congestion control: what switches write into chunks, and how a queue pair changes its rate in
 * response. It uses {@code event}.
 */
@NullMarked
package weft.congestion;

import org.jspecify.annotations.NullMarked;
