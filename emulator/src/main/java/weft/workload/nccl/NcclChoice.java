package weft.workload.nccl;

import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.Protocol;
import weft.workload.schedule.Kernel;

/**
 * How NCCL runs one collective.
 *
 * @param channels thread blocks on each GPU
 * @param emulatedChannels rings or pairs of trees; channels on the same rail are emulated as one
 */
public record NcclChoice(
    AlgorithmName algorithm,
    Protocol protocol,
    int channels,
    int emulatedChannels,
    Kernel kernel) {}
