package weft.engine.core;

import com.google.common.primitives.Doubles;
import java.util.List;
import java.util.function.ToLongFunction;
import weft.engine.recovery.JobAttempts;
import weft.units.Time;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.Served;

/**
 * The progress of some ranks, summed.
 *
 * @param finished the repetitions, flows or tasks that they have finished
 * @param finishedSeconds the times at which they last finished one
 * @param stepping how many of them have finished a step of training
 * @param stepSeconds how long their latest steps took
 * @param usefulSeconds what their finished steps would take a healthy cluster
 * @param restarts of the job, which every shard counts alike
 * @param restartPs when its latest attempt begins, which may be still to come
 */
public record RankSums(
    long finished,
    double finishedSeconds,
    long stepping,
    double stepSeconds,
    double usefulSeconds,
    int restarts,
    long restartPs,
    Served served) {
  public static final RankSums NONE = new RankSums(0, 0, 0, 0, 0, 0, 0, Served.NONE);

  /**
   * The step that is under way counts as useful up to {@code nowPs}, or goodput would swing with
   * every step.
   */
  public static RankSums of(List<ProgressLog.RankRow> ranks, JobAttempts job, long nowPs) {
    List<ProgressLog.RankRow> stepping =
        ranks.stream().filter(rank -> !rank.spentPs().isEmpty()).toList();
    ToLongFunction<ProgressLog.RankRow> repetitions = job.repetitionsDone();
    return new RankSums(
        ranks.stream().mapToLong(ProgressLog.RankRow::finished).sum(),
        Time.seconds(ranks.stream().mapToDouble(ProgressLog.RankRow::finishedPs).sum()),
        stepping.size(),
        Time.seconds(stepping.stream().mapToDouble(rank -> rank.rounds().stepPs()).sum()),
        Time.seconds(
            stepping.stream()
                .mapToDouble(
                    rank ->
                        (repetitions.applyAsLong(rank) + shareOfNextStep(rank, nowPs))
                            * rank.rounds().firstPs())
                .sum()),
        job.restarts(),
        job.current().startPs(),
        ranks.stream()
            .map(ProgressLog.RankRow::served)
            .filter(own -> !own.equals(Served.NONE))
            .reduce(Served.NONE, Served::and));
  }

  private static double shareOfNextStep(ProgressLog.RankRow rank, long nowPs) {
    return rank.done()
        ? 0
        : Doubles.constrainToRange(
            (double) (nowPs - rank.rounds().endPs()) / Math.max(1, rank.rounds().stepPs()), 0, 1);
  }

  public RankSums and(RankSums other) {
    return new RankSums(
        finished + other.finished,
        finishedSeconds + other.finishedSeconds,
        stepping + other.stepping,
        stepSeconds + other.stepSeconds,
        usefulSeconds + other.usefulSeconds,
        Math.max(restarts, other.restarts),
        Math.max(restartPs, other.restartPs),
        served.and(other.served));
  }
}
