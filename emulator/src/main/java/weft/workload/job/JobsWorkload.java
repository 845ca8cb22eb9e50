package weft.workload.job;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.program.IdleProgram;
import weft.program.RankProgram;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.workload.core.ChunkChoice;
import weft.workload.core.Demand;
import weft.workload.core.DetailTable;
import weft.workload.core.EndedAttempt;
import weft.workload.core.PlacedJob;
import weft.workload.core.RelocatedProgram;
import weft.workload.core.SeveralJobs;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.progress.ProgressLog;

/** Several jobs. Each is planned as if it had the cluster's first GPUs, and runs on its own. */
public final class JobsWorkload implements Workload, SeveralJobs {

  private static final int NONE = -1;

  /** The chunk size of a medium that no job uses. */
  private static final int UNUSED = Integer.MAX_VALUE;

  private final Scenario scenario;
  private final JobsSpec spec;
  private final Topology topology;
  private final List<RunningJob> running = new ArrayList<>();

  private final int[] jobOf;

  private final List<Demand> demands = new ArrayList<>();
  private ChunkSizes chunks = new ChunkSizes(UNUSED, UNUSED);

  public JobsWorkload(Scenario scenario, JobsSpec spec) {
    this.scenario = scenario;
    this.spec = spec;
    topology = scenario.cluster().topology();
    for (JobsSpec.Job job : spec.jobs()) {
      RunningJob planned =
          RunningJob.of(scenario, running.size(), job, job.gpus(), job.start().ps(), List.of());
      Workload workload = planned.workload();
      Demand demand = workload.demand();
      lowerChunksTo(workload.chunks(scenario, demand, job.gpus().size()), workload, demand);
      if (spec.runs(job)) {
        running.add(planned);
        demands.add(demand);
      }
    }
    jobOf = jobsByGpu();
  }

  private JobsWorkload(JobsWorkload before, RunningJob changed) {
    scenario = before.scenario;
    spec = before.spec;
    topology = before.topology;
    chunks = before.chunks;
    demands.addAll(before.demands);

    running.addAll(before.running);
    running.set(changed.position(), changed);
    jobOf = jobsByGpu();
  }

  private int[] jobsByGpu() {
    int[] jobs = new int[topology.gpus()];
    Arrays.fill(jobs, NONE);
    running.forEach(job -> job.place().gpus().forEach(gpu -> jobs[gpu] = job.position()));
    return jobs;
  }

  @Override
  public double heapBytes() {
    return running.stream().mapToDouble(job -> job.workload().heapBytes()).sum();
  }

  @Override
  public List<PlacedJob> jobs(PlacedJob whole) {
    return running.stream().map(RunningJob::place).toList();
  }

  @Override
  public BitSet heldGpus() {
    BitSet held = new BitSet();
    spec.jobs().stream()
        .filter(job -> !spec.runs(job))
        .forEach(job -> job.gpus().forEach(held::set));
    running.forEach(job -> job.place().gpus().forEach(held::set));
    return held;
  }

  @Override
  public Workload restarted(int job, EndedAttempt ended, List<Integer> gpus, long startPs) {
    return new JobsWorkload(
        this,
        RunningJob.of(
            scenario,
            job,
            running.get(job).spec(),
            gpus,
            startPs,
            ended.after(running.get(job).place().earlier())));
  }

  @Override
  public Workload failed(int job, long atPs) {
    return new JobsWorkload(this, running.get(job).failedAt(atPs));
  }

  /**
   * Senders share a link chunk by chunk, so all jobs use one chunk size, also when a job runs
   * alone.
   */
  private void lowerChunksTo(ChunkSizes own, Workload workload, Demand demand) {
    boolean onFabric = demand.bytes(Medium.FABRIC) > 0 || workload.timesEachMessage();
    boolean onNvLink = demand.bytes(Medium.NVLINK) > 0;
    chunks =
        new ChunkSizes(
            Math.min(chunks.fabricBytes(), onFabric ? own.fabricBytes() : UNUSED),
            Math.min(chunks.nvlinkBytes(), onNvLink ? own.nvlinkBytes() : UNUSED));
  }

  @Override
  public RankProgram programFor(int gpu, ProgressLog progress) {
    if (jobOf[gpu] == NONE) {
      return new IdleProgram();
    }
    RunningJob job = running.get(jobOf[gpu]);
    RankProgram program =
        job.workload()
            .programFor(job.placement().numberOf(gpu), progress.forRankOn(gpu, job.firstFlow()));
    return placed(job, program, job.place().startPs());
  }

  @Override
  public Optional<RankProgram> programForSwitch(int device) {
    int node = nodeOfSwitch(device);
    if (node == NONE || jobOf[node * topology.gpusPerNode()] == NONE) {
      return Optional.empty();
    }
    RunningJob job = running.get(jobOf[node * topology.gpusPerNode()]);
    return job.wholeNodes()
        ? job.workload()
            .programForSwitch(job.placement().numberOf(device))
            .map(program -> placed(job, program, 0))
        : Optional.empty();
  }

  private static RankProgram placed(RunningJob job, RankProgram program, long startPs) {
    return new RelocatedProgram(
        program, job.placement()::deviceOf, job.placement()::numberOf, startPs);
  }

  private int nodeOfSwitch(int device) {
    return topology.kind(device) == DeviceKind.NVSWITCH ? topology.homeNode(device) : NONE;
  }

  @Override
  public Demand demand() {
    boolean endless = demands.stream().anyMatch(each -> Double.isInfinite(each.repetitions()));
    return new Demand(
        demands.stream()
            .flatMap(
                each ->
                    each.messages().stream()
                        .map(sample -> sample.times(endless ? 1 : each.repetitions())))
            .toList(),
        demands.stream().mapToDouble(Demand::idleSteps).sum(),
        demands.stream().mapToDouble(Demand::openMessages).sum(),
        Optional.empty(),
        endless ? Double.POSITIVE_INFINITY : 1);
  }

  /** A medium that no job uses takes the chunk size of the other medium, or single packets. */
  @Override
  public ChunkSizes chunks(Scenario scenario, Demand asked, int ranks) {

    ChunkSizes usual = ChunkChoice.choose(scenario, asked, ranks, false, false);
    return new ChunkSizes(
        chunks.fabricBytes() == UNUSED ? usual.fabricBytes() : chunks.fabricBytes(),
        chunks.nvlinkBytes() == UNUSED
            ? Math.min(chunks.fabricBytes(), usual.nvlinkBytes())
            : chunks.nvlinkBytes());
  }

  @Override
  public Optional<WorkloadReport> report(WorkloadOutcome outcome) {
    return Optional.of(new JobsReport(reports(outcome)));
  }

  @Override
  public List<WorkloadOutcome> outcomesOfJobs(WorkloadOutcome outcome) {
    Map<Integer, ProgressLog.RankRow> byGpu =
        Maps.uniqueIndex(outcome.ranks(), ProgressLog.RankRow::rank);
    return running.stream().map(job -> job.partOf(outcome, byGpu)).toList();
  }

  @Override
  public List<DetailTable> tables(WorkloadOutcome outcome) {
    return List.of(
        new DetailTable(
            "jobs.csv", JobReport.COLUMNS, reports(outcome).stream().map(JobReport::cells)));
  }

  private List<JobReport> reports(WorkloadOutcome outcome) {
    return Streams.zip(running.stream(), outcomesOfJobs(outcome).stream(), RunningJob::report)
        .toList();
  }
}
