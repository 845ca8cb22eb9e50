package weft.scenario.spec;

import java.util.Optional;
import weft.units.Time;

/**
 * How the fabric, the transport and the job respond to faults.
 *
 * @param detection until the two ends of a link know that it is down, or up again
 * @param convergence from then until every other device knows
 * @param timeout until a sender resends what nothing else has shown to be lost
 * @param retries timeouts in a row that a connection survives
 * @param spares GPUs at the end of the cluster that the job does not start on
 * @param watchdog how long the job may make no progress
 * @param restart from then until a new attempt begins
 * @param regroup how long an elastic job stops to drop or add a replica
 * @param mostRestarts after stalls; empty if there is no limit
 */
public record RecoverySpec(
    Time detection,
    Time convergence,
    LocalRepair localRepair,
    Retransmission retransmission,
    Time timeout,
    int retries,
    boolean nicBypass,
    Policy policy,
    int spares,
    Time watchdog,
    Time restart,
    Time regroup,
    Optional<Integer> mostRestarts) {
  /** What a switch does about its own dead link before routing has converged. */
  public enum LocalRepair {
    OFF,
    /** The switch uses its other equal-cost paths, if it has any. */
    ECMP,
    /**
     * With no such path, the switch sends traffic down another link, to come up again elsewhere.
     */
    BOUNCE
  }

  /** What a sender resends after a loss. */
  public enum Retransmission {
    GO_BACK_N,
    SELECTIVE_REPEAT
  }

  /** What the job does when its watchdog fires. */
  public enum Policy {
    ABORT,
    /** The job waits for the repair of its own GPUs. */
    RESTART,
    /** The job goes on with those of its GPUs that are left. */
    SHRINK,
    /** Lost ranks move to free GPUs. */
    SPARE,
    /** As {@link #SHRINK}, but the other replicas keep their processes and their state. */
    ELASTIC;

    public boolean shrinks() {
      return this == SHRINK || this == ELASTIC;
    }
  }

  /** From a repair until an elastic job can take the GPUs back; 0 under any other policy. */
  public long rejoinPs() {
    return policy == Policy.ELASTIC ? restart.ps() : 0;
  }

  /** From a change of a link until every device knows of it. */
  public long convergedAfterPs() {
    return detection.ps() + convergence.ps();
  }

  /** From a link's failure until its switches take it out of their routes. */
  public long repairedLocallyAfterPs() {
    return localRepair == LocalRepair.OFF ? convergedAfterPs() : detection.ps();
  }
}
