/**
 * The collective algorithms: rings, trees, halving and doubling, reduction in switches, and others.
 * Each gives a schedule.
 */
@NullMarked
package weft.workload.algorithm;

import org.jspecify.annotations.NullMarked;
