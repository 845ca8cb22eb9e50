package weft.runtime.shard;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.List;
import weft.engine.core.LocalShards;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.engine.recovery.JobStanding;
import weft.units.Time;

/** Finds the jobs that have stalled, or restart by plan. Every member keeps an equal one. */
final class JobWatchdog {
  private final LocalShards localShards;
  private final long watchdogPs;

  /** The next time at which a job can have stalled, or may restart. */
  private long checkPs;

  JobWatchdog(LocalShards localShards, long watchdogPs) {
    this.localShards = localShards;
    this.watchdogPs = watchdogPs;
    resume(watchdogPs, 0);
  }

  long checkPs() {
    return checkPs;
  }

  /** When a run stalls that last moved at a time. */
  long deadlinePs(long progressPs) {
    return progressPs + watchdogPs;
  }

  /** Goes on from a time, with a check that was due then. The faults may have changed. */
  void resume(long duePs, long nowPs) {
    checkPs = Math.min(duePs, localShards.any().attempts().nextPlannedRestartPs(nowPs));
  }

  /** A job will move at a time, which is sooner than it said. */
  void expectProgress(long atPs) {
    checkPs = Math.min(checkPs, deadlinePs(atPs));
  }

  /** Begins the job's next phase, if it has one. */
  boolean beginsNextPhase(long endedPs) {
    checkPs = deadlinePs(endedPs);
    return localShards.any().attempts().hasNextPhase()
        && recover(
            new AttemptEnd(endedPs, new AttemptEnd.Reached(0, 0), AttemptEnd.Reason.PHASE_OVER, 0));
  }

  /** Makes the check that is due. */
  void check(List<JobStanding> standings) {
    JobAttempts attempts = localShards.any().attempts();
    long nextPs = Time.NEVER_PS;
    for (int job = 0; job < standings.size(); job++) {
      JobStanding standing = standings.get(job);
      long deadlinePs = standing.done() ? Time.NEVER_PS : deadlinePs(standing.progressPs());
      nextPs = Math.min(nextPs, deadlinePs);
      if (deadlinePs <= checkPs || (!standing.done() && attempts.restartsAt(job, checkPs))) {
        recover(
            new AttemptEnd(
                checkPs,
                standing.reached(),
                deadlinePs <= checkPs ? AttemptEnd.Reason.STALL : AttemptEnd.Reason.PLANNED,
                job));
      }
    }
    checkPs = Math.max(checkPs, Math.min(nextPs, attempts.nextPlannedRestartPs(checkPs)));
  }

  @CanIgnoreReturnValue
  private boolean recover(AttemptEnd end) {
    return localShards.each(shard -> shard.recover(end)).get(0);
  }
}
