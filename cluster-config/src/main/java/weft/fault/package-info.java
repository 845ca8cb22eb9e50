/** Faults, their targets, and the state of every link and GPU at any time. It uses the topology. */
@NullMarked
package weft.fault;

import org.jspecify.annotations.NullMarked;
