package weft.workload.job;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import weft.units.Time;
import weft.workload.core.ProgressLog;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadOutcome;

/**
 * One of the jobs that run.
 *
 * @param wholeNodes whether it has the NVSwitches of its nodes to itself
 */
record RunningJob(int position, JobsSpec.Job spec, Workload workload, boolean wholeNodes) {
  /** The id of a flow has the position of its job above this bit. */
  private static final int JOB_SHIFT = 48;

  long firstFlow() {
    return (long) position << JOB_SHIFT;
  }

  /** The job's own part of the run, with times that count from its start. */
  JobReport report(WorkloadOutcome run, Map<Integer, ProgressLog.RankRow> ranksByGpu) {
    long startPs = spec.start().ps();
    List<ProgressLog.RankRow> ranks =
        spec.gpus().stream()
            .map(ranksByGpu::get)
            .filter(Objects::nonNull)
            .map(
                row ->
                    new ProgressLog.RankRow(
                        row.rank(),
                        row.done(),
                        row.finished(),
                        Math.max(0, row.finishedPs() - startPs),
                        row.spentPs()))
            .toList();
    boolean done =
        ranks.size() == spec.gpus().size() && ranks.stream().allMatch(ProgressLog.RankRow::done);
    long timePs =
        done
            ? ranks.stream().mapToLong(ProgressLog.RankRow::finishedPs).max().orElse(0)
            : Math.max(0, run.endPs() - startPs);
    String status = done ? WorkloadOutcome.COMPLETED : run.status();
    WorkloadOutcome own =
        new WorkloadOutcome(
            status, spec.gpus(), 0, timePs, 0, ranks, () -> ownFlows(run), Stream::empty);
    return new JobReport(
        spec.name(),
        status,
        spec.gpus().size(),
        spec.start().micros(),
        new Time(timePs).micros(),
        WorkloadBlock.of(workload.report(own)),
        null,
        null);
  }

  private Stream<ProgressLog.FlowRow> ownFlows(WorkloadOutcome run) {
    return run.flows()
        .get()
        .filter(flow -> flow.id() >>> JOB_SHIFT == position)
        .map(
            flow -> new ProgressLog.FlowRow(flow.id() - firstFlow(), flow.startPs(), flow.endPs()));
  }
}
