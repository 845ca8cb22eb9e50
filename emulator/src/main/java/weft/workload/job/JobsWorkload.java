package weft.workload.job;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import weft.program.IdleProgram;
import weft.program.RankProgram;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.units.Time;
import weft.workload.core.ChunkChoice;
import weft.workload.core.Demand;
import weft.workload.core.DetailTable;
import weft.workload.core.ProgressLog;
import weft.workload.core.RelocatedProgram;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.core.WorkloadRequest;

/** Several jobs. Each is planned as if it had the cluster's first GPUs, and runs on its own. */
public final class JobsWorkload implements Workload {

  private static final int NONE = -1;

  /** The chunk size of a medium that no job uses. */
  private static final int UNUSED = Integer.MAX_VALUE;

  private final Topology topology;
  private final List<RunningJob> running = new ArrayList<>();
  private final int[] jobOf;
  private final int[] rankOf;
  private final int switchesPerNode;
  private final List<Demand> demands = new ArrayList<>();
  private ChunkSizes chunks = new ChunkSizes(UNUSED, UNUSED);

  public JobsWorkload(Scenario scenario, JobsSpec jobs) {
    topology = scenario.cluster().topology();
    switchesPerNode = topology.nvSwitchesPerNode();
    jobOf = new int[topology.gpus()];
    rankOf = new int[topology.gpus()];
    Arrays.fill(jobOf, NONE);
    for (JobsSpec.Job job : jobs.jobs()) {
      List<Integer> gpus = job.gpus();
      boolean wholeNodes = fillsNodes(gpus);
      Workload workload =
          Workload.of(
              job.workload(),
              new WorkloadRequest(
                  scenario, topology.slice(), gpus.size(), 0, !wholeNodes, job.start().ps()));
      Demand demand = workload.demand();
      lowerChunksTo(workload.chunks(scenario, demand, gpus.size()), workload, demand);
      if (jobs.runs(job)) {
        for (int rank = 0; rank < gpus.size(); rank++) {
          jobOf[gpus.get(rank)] = running.size();
          rankOf[gpus.get(rank)] = rank;
        }
        running.add(new RunningJob(running.size(), job, workload, wholeNodes));
        demands.add(demand);
      }
    }
  }

  /** Whether these are whole nodes, each in the order of its GPUs. */
  private boolean fillsNodes(List<Integer> gpus) {
    int width = topology.gpusPerNode();
    return !topology.isDirect()
        && gpus.size() % width == 0
        && IntStream.range(0, gpus.size())
            .allMatch(
                rank ->
                    gpus.get(rank)
                        == topology.nodeOf(gpus.get(rank - rank % width)) * width + rank % width);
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
        job.workload().programFor(rankOf[gpu], progress.forRankOn(gpu, job.firstFlow()));
    return placed(job, program, job.spec().start().ps());
  }

  @Override
  public Optional<RankProgram> programForSwitch(int device) {
    int node = nodeOfSwitch(device);
    if (node == NONE || jobOf[node * topology.gpusPerNode()] == NONE) {
      return Optional.empty();
    }
    RunningJob job = running.get(jobOf[node * topology.gpusPerNode()]);
    return job.wholeNodes()
        ? job.workload().programForSwitch(inJob(device)).map(program -> placed(job, program, 0))
        : Optional.empty();
  }

  private RankProgram placed(RunningJob job, RankProgram program, long startPs) {
    IntUnaryOperator gpuOf = job.spec().gpus()::get;
    return new RelocatedProgram(program, peer -> renumbered(peer, gpuOf), this::inJob, startPs);
  }

  private int inJob(int device) {
    return renumbered(device, gpu -> rankOf[gpu]);
  }

  /** An NVSwitch goes where its node's GPUs go, and other devices keep their numbers. */
  private int renumbered(int device, IntUnaryOperator ofGpu) {
    if (device < topology.gpus()) {
      return ofGpu.applyAsInt(device);
    }
    int node = nodeOfSwitch(device);
    return node == NONE
        ? device
        : device
            + switchesPerNode
                * (topology.nodeOf(ofGpu.applyAsInt(node * topology.gpusPerNode())) - node);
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
  public WorkloadEvidence evidence(WorkloadOutcome outcome) {
    return new WorkloadEvidence() {
      @Override
      public long lastStartPs() {
        return reports(outcome).stream()
            .max(Comparator.comparingDouble(job -> job.startUs() + job.timeUs()))
            .map(job -> Time.ofMicros(job.startUs()).ps())
            .orElse(0L);
      }
    };
  }

  @Override
  public List<DetailTable> tables(WorkloadOutcome outcome) {
    return List.of(
        new DetailTable(
            "jobs.csv",
            "name,status,gpus,start_us,time_us",
            reports(outcome).stream()
                .map(
                    job ->
                        List.of(
                            job.name(),
                            job.status(),
                            job.gpus(),
                            DetailTable.micros(Time.ofMicros(job.startUs()).ps()),
                            DetailTable.micros(Time.ofMicros(job.timeUs()).ps())))));
  }

  private List<JobReport> reports(WorkloadOutcome outcome) {
    Map<Integer, ProgressLog.RankRow> byGpu =
        Maps.uniqueIndex(outcome.ranks(), ProgressLog.RankRow::rank);
    return running.stream().map(job -> job.report(outcome, byGpu)).toList();
  }
}
