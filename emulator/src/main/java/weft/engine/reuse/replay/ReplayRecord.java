package weft.engine.reuse.replay;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import weft.workload.core.WorkloadOutcome;
import weft.workload.progress.ReplayLog;

/**
 * What the jobs of a replay have done. One thread writes it, ahead of the clock, and another reads
 * it.
 */
public final class ReplayRecord {
  private final Map<Integer, ReplayLog.JobRun> runs = new LinkedHashMap<>();
  private final ListMultimap<Integer, Stretch> stretches = ArrayListMultimap.create();

  /**
   * A time in which a job's pace hardly changed. Its figures are as in {@link ReplayLog.JobRun}.
   */
  record Stretch(
      int job,
      long fromPs,
      long toPs,
      double steps,
      double alonePs,
      double wellPlacedPs,
      List<ReplayLog.Interference> rivals) {}

  synchronized void add(Stretch stretch) {
    stretches.put(stretch.job, stretch);
  }

  /** A job has its status from {@code endPs} on, which is never while it runs. */
  synchronized void note(ReplayedJob job, String status, long endPs) {
    runs.put(
        job.number,
        new ReplayLog.JobRun(
            job.number, Ints.toArray(job.gpus), status, job.startPs, endPs, 0, 0, 0));
  }

  /** As things stand at a time that has been booked. */
  public synchronized ReplayLog until(long ps) {
    List<ReplayLog.JobRun> jobs = new ArrayList<>();
    List<ReplayLog.Interference> pairs = new ArrayList<>();
    for (ReplayLog.JobRun run : runs.values()) {
      if (run.startPs() < ps || run.endPs() <= ps) {
        List<Stretch> own =
            stretches.get(run.job()).stream().filter(each -> each.fromPs < ps).toList();
        ToDoubleFunction<Stretch> share =
            each -> each.toPs <= ps ? 1 : (double) (ps - each.fromPs) / (each.toPs - each.fromPs);
        ToDoubleFunction<ToDoubleFunction<Stretch>> sum =
            figure ->
                own.stream()
                    .mapToDouble(each -> share.applyAsDouble(each) * figure.applyAsDouble(each))
                    .sum();
        jobs.add(
            new ReplayLog.JobRun(
                run.job(),
                run.gpus(),
                run.endPs() <= ps ? run.status() : WorkloadOutcome.CANCELLED,
                run.startPs(),
                Math.min(ps, run.endPs()),
                sum.applyAsDouble(Stretch::steps),
                sum.applyAsDouble(Stretch::alonePs),
                sum.applyAsDouble(Stretch::wellPlacedPs)));
        pairs.addAll(
            own.stream()
                .flatMap(
                    each -> each.rivals.stream().map(pair -> pair.times(share.applyAsDouble(each))))
                .collect(
                    Collectors.toMap(
                        ReplayLog.Interference::culprit,
                        pair -> pair,
                        ReplayLog.Interference::and,
                        TreeMap::new))
                .values());
      }
    }
    return new ReplayLog(jobs, pairs);
  }
}
