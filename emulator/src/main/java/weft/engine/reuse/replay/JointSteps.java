package weft.engine.reuse.replay;

import com.google.common.collect.Maps;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import weft.engine.plan.ReusePlan;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.booking.RepeatedSteps;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.fault.Fault;
import weft.workload.core.Demand;
import weft.workload.core.JobStream;
import weft.workload.core.PlacedJob;
import weft.workload.core.Workload;
import weft.workload.progress.ProgressLog;

/**
 * Measures how some jobs slow each other: as chunks where that is cheap or shortcuts are off, and
 * else by playing their operations.
 */
final class JointSteps {
  /** Each job does at least so many steps, and up to the next as the work allows. */
  private static final int FEWEST_STEPS = 3;

  private static final int MOST_STEPS = 12;

  /** The chunk-hops of all measurements of a replay, if each job brings about three. */
  private static final double ALL_HOPS = 3e7;

  private static final int MEASUREMENTS_PER_JOB = 3;
  private static final int LOOKS_PER_STEP = 4;

  /** Among more jobs than this, each step meets so many rivals that fewer steps show the mean. */
  private static final int FEW_JOBS = 8;

  private static final int PLAYED_AMONG_FEW = 8;
  private static final int PLAYED_AMONG_MANY = 2;

  private final RunPlan plan;
  private final JobStream jobs;
  private final ExcerptRunner runner;
  private final RepeatedSteps steps;
  private final double mostHops;
  private final Map<Workload, Double> stepHops = new HashMap<>();
  private final Map<List<Object>, double[]> known = new HashMap<>();

  JointSteps(RunPlan plan, ExcerptRunner runner, RepeatedSteps steps) {
    this.plan = plan;
    this.runner = runner;
    this.steps = steps;
    jobs = plan.workload().jobStream().orElseThrow();
    mostHops =
        plan.scenario()
            .engine()
            .wholeHops()
            .map(Long::doubleValue)
            .orElse(
                Math.min(
                    ReusePlan.WHOLE_HOPS,
                    ALL_HOPS / MEASUREMENTS_PER_JOB / jobs.arrivals().size()));
  }

  /** The time of a job's step with no other job. */
  double alonePs(JobStream.Work work, RepeatedSteps.TimedStep timed, List<Fault> faults) {
    return plan.scenario().engine().shortcuts()
        ? (double) timed.alonePs()
        : emulated(List.of(work.job()), faults, FEWEST_STEPS, timed.alonePs())[0];
  }

  /**
   * For each job, the share by which the others lengthen its step. They meet at the points of their
   * steps that their starts lead to.
   */
  double[] delays(List<ReplayedJob> together, List<Fault> faults) {
    long[] alonePs = together.stream().mapToLong(job -> job.step().alonePs()).toArray();
    long latestPs = together.stream().mapToLong(job -> job.startPs).max().orElseThrow();
    long[] aheadPs =
        IntStream.range(0, alonePs.length)
            .mapToLong(at -> (latestPs - together.get(at).startPs) % alonePs[at])
            .toArray();
    long[] startsPs = LongStream.of(aheadPs).map(ps -> Longs.max(aheadPs) - ps).toArray();
    long longestPs = Longs.max(alonePs);
    List<PlacedJob> placed =
        IntStream.range(0, alonePs.length)
            .mapToObj(at -> together.get(at).work.orElseThrow().job().startingAt(startsPs[at]))
            .toList();
    double cycleHops =
        IntStream.range(0, alonePs.length)
            .mapToDouble(at -> hopsOf(placed.get(at)) * longestPs / alonePs[at])
            .sum();
    if (plan.scenario().engine().shortcuts() && FEWEST_STEPS * cycleHops > mostHops) {
      double[] playedPs =
          steps.play(
              together.stream().map(ReplayedJob::step).toList(),
              startsPs,
              together.size() > FEW_JOBS ? PLAYED_AMONG_MANY : PLAYED_AMONG_FEW);
      return IntStream.range(0, alonePs.length)
          .mapToDouble(at -> Math.max(0, playedPs[at] / alonePs[at] - 1))
          .toArray();
    }
    int count = (int) Doubles.constrainToRange(mostHops / cycleHops, FEWEST_STEPS, MOST_STEPS);
    double[] takenPs = emulated(placed, faults, count, longestPs);
    return IntStream.range(0, alonePs.length)
        .mapToDouble(
            at ->
                Math.max(
                    0,
                    takenPs[at]
                            / emulated(
                                List.of(placed.get(at).startingAt(0)),
                                faults,
                                FEWEST_STEPS,
                                alonePs[at])[0]
                        - 1))
        .toArray();
  }

  private double hopsOf(PlacedJob job) {
    return stepHops.computeIfAbsent(
        job.workload(),
        workload -> {
          Demand demand = workload.demand();
          return workload.chunkHops(
              plan.topology(), demand, workload.chunks(plan.scenario(), demand, job.gpus().size()));
        });
  }

  /**
   * The mean step of each. The first is left out if there are more, as not all jobs were there for
   * it.
   */
  private double[] emulated(List<PlacedJob> placed, List<Fault> faults, int count, long longestPs) {
    return known.computeIfAbsent(
        List.of(
            placed.stream().map(job -> List.of(job.workload(), job.gpus(), job.startPs())).toList(),
            faults),
        key -> {
          Workload all = jobs.together(placed);
          Demand demand = all.demand();
          RunPlan whole =
              new RunPlan(
                      plan.scenario(),
                      all,
                      List.of(demand),
                      List.of(all.chunks(plan.scenario(), demand, plan.scenario().ranks())),
                      Optional.empty())
                  .withFaults(faults);
          List<Map<Integer, ProgressLog.RankRow>> rows =
              runner
                  .stepsOf(
                      whole,
                      placed.stream().mapToInt(job -> job.gpus().size()).sum(),
                      count,
                      Math.max(1, longestPs / LOOKS_PER_STEP))
                  .stream()
                  .<Map<Integer, ProgressLog.RankRow>>map(
                      ranks -> Maps.uniqueIndex(ranks, ProgressLog.RankRow::rank))
                  .toList();
          return placed.stream()
              .mapToDouble(
                  job ->
                      job.gpus().stream()
                          .limit(job.scripted().roundSchedule().step().ranks())
                          .mapToDouble(
                              gpu ->
                                  stepPs(
                                      job,
                                      Objects.requireNonNull(rows.get(0).get(gpu)),
                                      Objects.requireNonNull(rows.get(1).get(gpu))))
                          .average()
                          .orElseThrow())
              .toArray();
        });
  }

  private static double stepPs(PlacedJob job, ProgressLog.RankRow early, ProgressLog.RankRow late) {
    long more = late.rounds().count() - early.rounds().count();
    return Math.max(
        1,
        more > 0
            ? (double) (late.rounds().endPs() - early.rounds().endPs()) / more
            : (double) (late.rounds().endPs() - job.startPs())
                / Math.max(1, late.rounds().count()));
  }
}
