package weft.engine.core;

import java.util.BitSet;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.event.BusyMeters;
import weft.event.ShardContext;
import weft.fault.HealthTimeline;
import weft.program.ProgramSource;
import weft.workload.core.ProgressLog;

/** The GPUs that run a program in one attempt at the job, and the programs. */
public record ProgramAssignment(BitSet gpus, ProgramSource programs) {

  /** Chooses which GPUs run which programs in each attempt, for one shard. */
  public interface Assigner {
    /** Every rank runs its own part. */
    Assigner EVERY_RANK =
        (attempt, progress, shardState) ->
            new ProgramAssignment(
                attempt.members(),
                attempt.programs(
                    shardState.context().gpus(),
                    attempt.workload(),
                    rank -> attempt.workload().programFor(rank, progress)));

    /**
     * For a plan with {@link RunPlan#mirroredRails}: only each node's first GPU runs, and
     * represents the others.
     */
    static Assigner firstRail(int rails) {
      return (attempt, progress, shardState) -> {
        BitSet gpus = new BitSet();
        attempt.members().stream().filter(gpu -> gpu % rails == 0).forEach(gpus::set);
        return new ProgramAssignment(gpus, attempt.workload().onFirstRail(progress).orElseThrow());
      };
    }

    ProgramAssignment assign(Attempt attempt, ProgressLog progress, ShardState shardState);
  }

  /** A shard's totals, and what it knows of the faults. */
  public record ShardState(ShardContext context, BusyMeters meters, HealthTimeline health) {}
}
