package weft.engine;

import java.util.BitSet;
import weft.event.Meters;
import weft.event.Site;
import weft.fault.Health;
import weft.job.Attempt;
import weft.plan.RunPlan;
import weft.program.ProgramSource;
import weft.workload.CollectiveWorkload;
import weft.workload.Journal;

/** The GPUs that run a program in one attempt at the job, and the programs. */
public record Cast(BitSet gpus, ProgramSource programs) {

  /** Chooses the cast of each attempt, for one shard. */
  public interface Director {
    /** Every rank runs its own part. */
    Director EVERY_RANK =
        (attempt, journal, books) ->
            new Cast(
                attempt.members(),
                attempt.programs(
                    books.site().gpus(),
                    attempt.workload(),
                    rank -> attempt.workload().programFor(rank, journal)));

    /** For a plan with {@link RunPlan#mirroredRails}: each node's first GPU stands for all. */
    static Director firstRail(int rails) {
      return (attempt, journal, books) -> {
        BitSet gpus = new BitSet();
        attempt.members().stream().filter(gpu -> gpu % rails == 0).forEach(gpus::set);
        return new Cast(
            gpus, ((CollectiveWorkload) attempt.workload()).onFirstRail(journal).orElseThrow());
      };
    }

    Cast cast(Attempt attempt, Journal journal, Books books);
  }

  /** A shard's totals, and what it knows of the faults. */
  public record Books(Site site, Meters meters, Health health) {}
}
