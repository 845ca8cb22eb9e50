package weft.workload.job;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.core.EndedAttempt;
import weft.workload.core.PlacedJob;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadRequest;
import weft.workload.placement.Placement;
import weft.workload.progress.ProgressLog;

/**
 * One of the jobs that run.
 *
 * @param wholeNodes whether it has the NVSwitches of its nodes to itself
 */
record RunningJob(
    int position, JobsSpec.Job spec, PlacedJob place, Placement placement, boolean wholeNodes) {
  /** The id of a flow has the position of its job above this bit. */
  private static final int JOB_SHIFT = 48;

  /** Plans an attempt at a job. */
  static RunningJob of(
      Scenario scenario,
      int position,
      JobsSpec.Job spec,
      List<Integer> gpus,
      long startPs,
      List<EndedAttempt> earlier) {
    Topology topology = scenario.cluster().topology();
    Placement placement = new Placement(topology, gpus);
    boolean wholeNodes = hasWholeNodes(topology, gpus);
    Workload workload =
        Workload.of(
            spec.workload(),
            new WorkloadRequest(
                scenario,
                topology.slice(),
                gpus.size(),
                new Placement(topology, spec.gpus()).width(),
                earlier,
                !wholeNodes,
                spec.start().ps()));
    return new RunningJob(
        position,
        spec,
        new PlacedJob(
            spec.name(), spec.workload(), workload, gpus, gpus, startPs, earlier, Time.NEVER_PS),
        placement,
        wholeNodes);
  }

  static boolean hasWholeNodes(Topology topology, List<Integer> gpus) {
    return new Placement(topology, gpus).keepsNodes() && gpus.size() % topology.gpusPerNode() == 0;
  }

  RunningJob failedAt(long ps) {
    return new RunningJob(position, spec, place.failedAt(ps), placement, wholeNodes);
  }

  Workload workload() {
    return place.workload();
  }

  long firstFlow() {
    return (long) position << JOB_SHIFT;
  }

  /** The job's own part of the run, with times that count from its start. */
  WorkloadOutcome partOf(WorkloadOutcome run, Map<Integer, ProgressLog.RankRow> ranksByGpu) {
    long startPs = spec.start().ps();
    List<ProgressLog.RankRow> ranks =
        place.gpus().stream()
            .map(ranksByGpu::get)
            .filter(Objects::nonNull)
            .map(row -> row.since(startPs))
            .toList();
    boolean done =
        ranks.size() == place.gpus().size() && ranks.stream().allMatch(ProgressLog.RankRow::done);
    long timePs =
        done
            ? ranks.stream().mapToLong(ProgressLog.RankRow::finishedPs).max().orElse(0)
            : Math.max(0, Math.min(run.endPs(), place.failedPs()) - startPs);
    String status =
        done
            ? WorkloadOutcome.COMPLETED
            : place.failed() && run.status().equals(WorkloadOutcome.CANCELLED)
                ? WorkloadOutcome.FAILED
                : run.status();
    return new WorkloadOutcome(
        status,
        place.gpus(),
        0,
        Math.min(timePs, place.startPs() - startPs),
        timePs,
        ranks,
        () -> ownFlows(run),
        Stream::empty,
        Optional.empty());
  }

  JobReport report(WorkloadOutcome own) {
    return new JobReport(
        spec.name(),
        own.status(),
        place.gpus().size(),
        spec.start().micros(),
        new Time(own.endPs()).micros(),
        null,
        WorkloadBlock.of(workload().report(own)),
        null,
        null,
        null,
        null,
        null,
        null);
  }

  private Stream<ProgressLog.FlowRow> ownFlows(WorkloadOutcome run) {
    return run.flows()
        .get()
        .filter(flow -> flow.id() >>> JOB_SHIFT == position && flow.endPs() >= place.startPs())
        .map(
            flow -> new ProgressLog.FlowRow(flow.id() - firstFlow(), flow.startPs(), flow.endPs()));
  }
}
