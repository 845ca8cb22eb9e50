package weft.workload.core;

/**
 * An attempt at a workload that stalled: on how many ranks it ran, and the rounds that all of them
 * had finished.
 */
public record StalledAttempt(int ranks, long rounds) {}
