/**
 * The kind of workload that trains a transformer. It turns a model and a parallel layout into a
 * trace.
 */
@NullMarked
package weft.workload.training;

import org.jspecify.annotations.NullMarked;
