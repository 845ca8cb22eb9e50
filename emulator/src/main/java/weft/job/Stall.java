package weft.job;

/**
 * The job's watchdog has fired.
 *
 * @param finished the repetitions that every rank of the attempt had finished
 */
public record Stall(long atPs, long finished) {}
