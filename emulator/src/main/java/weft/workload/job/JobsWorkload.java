package weft.workload.job;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import weft.program.IdleProgram;
import weft.program.RankProgram;
import weft.scenario.spec.JobPhase;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.WorkloadSpec;
import weft.topology.DeviceKind;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.workload.core.ChunkChoice;
import weft.workload.core.Demand;
import weft.workload.core.ProgressLog;
import weft.workload.core.RelocatedProgram;
import weft.workload.core.Workload;
import weft.workload.flow.FlowWorkload;

/** Several jobs. Each is planned as if it had the cluster's first GPUs, and runs on its own. */
public final class JobsWorkload implements Workload {
  /** A flow's id has its job's position above this bit. */
  private static final int JOB_SHIFT = 48;

  private static final int NONE = -1;

  /** The chunk size of a medium that no job uses. */
  private static final int UNUSED = Integer.MAX_VALUE;

  private final Topology topology;
  private final List<RunningJob> members = new ArrayList<>();
  private final int[] memberOf;
  private final int[] rankOf;
  private final int switchesPerNode;
  private final List<Demand> demands = new ArrayList<>();
  private ChunkSizes chunks = new ChunkSizes(UNUSED, UNUSED);

  /** {@code wholeNodes}: it has its nodes' NVSwitches to itself. */
  public record RunningJob(
      int position, WorkloadSpec.Tenant spec, Workload workload, boolean wholeNodes) {
    /** The flow as its job knows it, if it is this job's. */
    public Optional<ProgressLog.FlowRow> own(ProgressLog.FlowRow flow) {
      return flow.id() >>> JOB_SHIFT == position
          ? Optional.of(
              new ProgressLog.FlowRow(flow.id() - firstFlow(), flow.startPs(), flow.endPs()))
          : Optional.empty();
    }

    long firstFlow() {
      return (long) position << JOB_SHIFT;
    }
  }

  public JobsWorkload(Scenario scenario, WorkloadSpec.Jobs jobs) {
    topology = scenario.cluster().topology();
    switchesPerNode = topology.nvSwitchesPerNode();
    memberOf = new int[topology.gpus()];
    rankOf = new int[topology.gpus()];
    Arrays.fill(memberOf, NONE);
    for (WorkloadSpec.Tenant job : jobs.tenants()) {
      List<Integer> gpus = job.gpus();
      boolean wholeNodes = fillsNodes(gpus);
      Workload alone =
          Workload.of(
              scenario,
              new JobPhase(job.workload(), topology.slice()),
              gpus.size(),
              0,
              !wholeNodes);
      Workload workload =
          alone instanceof FlowWorkload flows ? flows.startingAt(job.start().ps()) : alone;
      Demand demand = workload.demand();
      lowerChunksTo(
          workload.chunks(scenario, job.workload(), demand, gpus.size()), workload, demand);
      if (jobs.only().orElse(job.name()).equals(job.name())) {
        for (int rank = 0; rank < gpus.size(); rank++) {
          memberOf[gpus.get(rank)] = members.size();
          rankOf[gpus.get(rank)] = rank;
        }
        members.add(new RunningJob(members.size(), job, workload, wholeNodes));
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

  /** Senders take turns by the chunk, so all jobs have the same, also when one runs alone. */
  private void lowerChunksTo(ChunkSizes own, Workload workload, Demand demand) {
    boolean onFabric = demand.bytes(Medium.FABRIC) > 0 || workload instanceof FlowWorkload;
    boolean onNvLink = demand.bytes(Medium.NVLINK) > 0;
    chunks =
        new ChunkSizes(
            Math.min(chunks.fabricBytes(), onFabric ? own.fabricBytes() : UNUSED),
            Math.min(chunks.nvlinkBytes(), onNvLink ? own.nvlinkBytes() : UNUSED));
  }

  /** Those that run. */
  public List<RunningJob> members() {
    return Collections.unmodifiableList(members);
  }

  @Override
  public RankProgram programFor(int gpu, ProgressLog progress) {
    if (memberOf[gpu] == NONE) {
      return new IdleProgram();
    }
    RunningJob member = members.get(memberOf[gpu]);
    RankProgram program =
        member.workload.programFor(rankOf[gpu], progress.forRankOn(gpu, member.firstFlow()));
    return placed(member, program, member.spec.start().ps());
  }

  @Override
  public Optional<RankProgram> programForSwitch(int device) {
    int node = nodeOfSwitch(device);
    if (node == NONE || memberOf[node * topology.gpusPerNode()] == NONE) {
      return Optional.empty();
    }
    RunningJob member = members.get(memberOf[node * topology.gpusPerNode()]);
    return member.wholeNodes
        ? member.workload.programForSwitch(inJob(device)).map(program -> placed(member, program, 0))
        : Optional.empty();
  }

  private RankProgram placed(RunningJob member, RankProgram program, long startPs) {
    IntUnaryOperator gpuOf = member.spec.gpus()::get;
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

  /** On a medium that no job uses, they are those of the other, or single packets. */
  @Override
  public ChunkSizes chunks(Scenario scenario, WorkloadSpec spec, Demand asked, int ranks) {

    ChunkSizes usual = ChunkChoice.choose(scenario, spec, asked, ranks);
    return new ChunkSizes(
        chunks.fabricBytes() == UNUSED ? usual.fabricBytes() : chunks.fabricBytes(),
        chunks.nvlinkBytes() == UNUSED
            ? Math.min(chunks.fabricBytes(), usual.nvlinkBytes())
            : chunks.nvlinkBytes());
  }
}
