package weft.engine.recovery;

import java.util.List;
import weft.workload.core.EndedAttempt;
import weft.workload.progress.ProgressLog;

/**
 * The end of an attempt.
 *
 * @param job its position among the jobs of the run
 */
public record AttemptEnd(long atPs, Reached reached, Reason reason, int job) {
  /** Why an attempt ends. */
  public enum Reason {
    /** The job's watchdog has fired. */
    STALL,
    /** The same, of an elastic job whose other replicas still have its state. */
    REPLICA_LOST,
    PHASE_OVER,
    /** The job saves its work, to take repaired GPUs back or to leave drained ones. */
    PLANNED
  }

  public boolean stalled() {
    return reason == Reason.STALL || reason == Reason.REPLICA_LOST;
  }

  public boolean phaseOver() {
    return reason == Reason.PHASE_OVER;
  }

  /** The attempt that ends so, on some ranks. */
  public EndedAttempt of(int ranks) {
    return new EndedAttempt(
        ranks, reached.rounds, reason == Reason.PLANNED || reason == Reason.REPLICA_LOST);
  }

  /**
   * How far some ranks had all come.
   *
   * @param savedPs when they ended the last round that a restart keeps; 0 if there is none
   */
  public record Reached(long rounds, long savedPs) {
    /** Of no ranks at all. */
    public static final Reached EVERYTHING = new Reached(Long.MAX_VALUE, Long.MAX_VALUE);

    public static Reached by(List<ProgressLog.RankRow> ranks) {
      return ranks.stream()
          .map(rank -> new Reached(rank.rounds().count(), rank.rounds().savedPs()))
          .reduce(EVERYTHING, Reached::and);
    }

    public Reached and(Reached other) {
      return new Reached(Math.min(rounds, other.rounds), Math.min(savedPs, other.savedPs));
    }
  }
}
