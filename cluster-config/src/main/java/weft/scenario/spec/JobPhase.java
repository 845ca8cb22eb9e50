package weft.scenario.spec;

import java.util.Optional;
import weft.topology.Slice;

/**
 * One part of a job. It begins when every rank has finished the part before.
 *
 * @param slice on a pod with optical switches, the shape that it runs on
 */
public record JobPhase(WorkloadSpec workload, Optional<Slice> slice) {}
