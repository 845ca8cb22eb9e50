package weft.workload.progress;

/**
 * The whole rounds that a rank has finished in one attempt.
 *
 * @param endPs when the last one ended
 * @param firstPs how long a step takes: the first, or a healthy one where that is known
 * @param stepPs how long the latest step took
 * @param savedPs when the last round ended that a restart would keep; 0 if there is none
 * @param savingPs the time spent on checkpoints
 */
public record RoundsDone(
    long count, long endPs, long firstPs, long stepPs, long savedPs, long savingPs) {
  public static final RoundsDone NONE = new RoundsDone(0, 0, 0, 0, 0, 0);

  /** Of a rank that has no part in the job, and so holds nobody back. */
  public static final RoundsDone IDLE = new RoundsDone(Long.MAX_VALUE, 0, 0, 0, Long.MAX_VALUE, 0);

  /** Repetitions that a restart keeps, each as soon as it is done. */
  public static RoundsDone kept(long count, long endPs) {
    return new RoundsDone(count, endPs, 0, 0, endPs, 0);
  }

  /** These and more rounds of one kind, which take {@code eachPs} and end at a time. */
  public RoundsDone plus(long more, long eachPs, long untilPs, boolean checkpoints) {
    return checkpoints
        ? new RoundsDone(count + more, untilPs, firstPs, stepPs, untilPs, savingPs + more * eachPs)
        : new RoundsDone(
            count + more, untilPs, count == 0 ? eachPs : firstPs, eachPs, savedPs, savingPs);
  }

  public RoundsDone withFirst(long ps) {
    return new RoundsDone(count, endPs, ps, stepPs, savedPs, savingPs);
  }

  /** The same, with times that count from a start. */
  public RoundsDone since(long startPs) {
    return new RoundsDone(
        count,
        Math.max(0, endPs - startPs),
        firstPs,
        stepPs,
        Math.max(0, savedPs - startPs),
        savingPs);
  }
}
