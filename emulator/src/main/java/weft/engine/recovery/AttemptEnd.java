package weft.engine.recovery;

/**
 * The job has come to a stand: its watchdog has fired, or a phase is over.
 *
 * @param finished the repetitions that every rank of the attempt had finished
 */
public record AttemptEnd(long atPs, long finished, boolean phaseOver) {}
