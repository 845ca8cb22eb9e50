package weft.nccl;

import weft.collective.Kernel;
import weft.scenario.AlgorithmName;
import weft.scenario.Protocol;

/**
 * How NCCL runs one collective.
 *
 * @param channels thread blocks on each GPU
 * @param lanes rings or pairs of trees; channels on the same rail are emulated as one
 */
public record Choice(
    AlgorithmName algorithm, Protocol protocol, int channels, int lanes, Kernel kernel) {}
