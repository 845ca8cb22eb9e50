package weft.engine.recovery;

/**
 * The end of an attempt: the job's watchdog has fired, or a phase is over.
 *
 * @param finished the repetitions that every rank of the attempt had finished
 */
public record AttemptEnd(long atPs, long finished, boolean phaseOver) {}
