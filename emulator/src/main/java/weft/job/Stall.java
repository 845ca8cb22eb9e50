package weft.job;

/**
 * The job has come to a stand: its watchdog has fired, or a phase is over.
 *
 * @param finished the repetitions that every rank of the attempt had finished
 */
public record Stall(long atPs, long finished, boolean phaseOver) {}
