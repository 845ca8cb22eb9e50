package weft.workload.collective;

import com.google.common.base.Suppliers;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import weft.program.RankProgram;
import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.Scenario;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.trace.RankGroup;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.transport.ChunkSizes;
import weft.workload.algorithm.Algorithms;
import weft.workload.core.ChunkChoice;
import weft.workload.core.Demand;
import weft.workload.core.GroupTraffic;
import weft.workload.core.RoundSchedule;
import weft.workload.core.Scripted;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.RoundGate;
import weft.workload.progress.RoundsDone;
import weft.workload.schedule.CollectiveProgram;
import weft.workload.schedule.Kernel;
import weft.workload.schedule.Schedule;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;
import weft.workload.schedule.Step.Effect;

/** One collective over all GPUs, perhaps repeated. */
public final class CollectiveWorkload implements Workload, Scripted {
  private static final int SAMPLED_RANKS = 64;

  /**
   * Along a chain of GPUs on NVLink, pieces wait about half as long as at a NIC that is equally
   * busy, as measured.
   */
  private static final double NVLINK_WAIT_SHARE = 0.5;

  private static final int SAMPLED_STEPS = 64;

  private final CollectiveSpec spec;
  private final Topology topology;
  private final int ranks;
  private final IntUnaryOperator gpuOf;
  private final long repetitions;
  private final long finishedBefore;
  private final Supplier<GroupTraffic> traffic;
  private final Supplier<RoundSchedule> roundSchedule = Suppliers.memoize(this::newSchedule);
  private final Supplier<CollectiveTraffic.RelayWait> relayWait;
  private final CollectivePlan plan;
  private final Kernel inSwitch;
  private final ClusterSpec cluster;

  public CollectiveWorkload(
      CollectiveSpec spec,
      Scenario scenario,
      RankPlacement placement,
      long finishedBefore,
      CollectivePlan plan) {
    this.spec = spec;
    this.finishedBefore = finishedBefore;
    this.traffic = Suppliers.memoize(() -> ownTraffic(scenario));
    this.relayWait = Suppliers.memoize(() -> relayWait(scenario));
    this.ranks = placement.ranks();
    this.gpuOf = placement.gpuOf();
    this.repetitions =
        spec.repeat().map(count -> Math.max(1, count - finishedBefore)).orElse(Long.MAX_VALUE);

    this.cluster = scenario.cluster();
    this.topology = scenario.cluster().topology();
    this.plan = plan;
    this.inSwitch =
        plan.kernel()
            .inSwitch(spec.aggregation().map(switches -> switches.latency().ps()).orElse(0L));
  }

  public CollectivePlan plan() {
    return plan;
  }

  /** Its traffic as one of a trace's collectives, each of which has chunks of its own. */
  public GroupTraffic traffic(ChunkSizes chunks, double chunkHops) {
    return new CollectiveTraffic(
        plan,
        inSwitch,
        relayWait.get(),
        ranks,
        Optional.of(chunks),
        chunkHops,
        GroupTraffic.Repeats.ONCE);
  }

  @Override
  public Optional<Scripted> scripted() {
    return Optional.of(this);
  }

  @Override
  public RoundSchedule roundSchedule() {
    return roundSchedule.get();
  }

  @Override
  public GroupTraffic trafficOf(Task task, int rank) {
    return traffic.get();
  }

  @Override
  public boolean keepsEveryRound() {
    return true;
  }

  @Override
  public RankProgram programFor(int rank, ProgressLog progress) {
    RoundGate gate = progress.gateFor(rank, 1);
    CollectiveProgram program = program(false, gate);
    progress.follow(
        gate.counting(
            () ->
                new ProgressLog.RankRow(
                    rank,
                    program.done(),
                    program.finished(),
                    program.finishedPs(),
                    RoundsDone.kept(program.finished(), program.finishedPs()),
                    List.of())));
    return program;
  }

  @Override
  public Optional<RankProgram> programForSwitch(int device) {
    return Algorithms.isInNetwork(plan.algorithm())
        ? Optional.of(program(true, RoundGate.OPEN))
        : Optional.empty();
  }

  @Override
  public Demand demand() {
    Schedule schedule = plan.schedule();
    long[] sampled = Demand.spread(ranks, SAMPLED_RANKS);
    long[] steps = Demand.spread(schedule.steps(), SAMPLED_STEPS);
    double weight = (double) ranks / sampled.length * schedule.steps() / Math.max(1, steps.length);
    List<Demand.SampledMessage> messages = new ArrayList<>();
    for (long rank : sampled) {
      for (int channel = 0; channel < schedule.channels(); channel++) {
        for (long step : steps) {
          bytesByPeer((int) rank, channel, (int) step)
              .forEach(
                  (peer, bytes) ->
                      messages.add(
                          Demand.SampledMessage.of(
                              topology,
                              gpuOf.applyAsInt((int) rank),
                              peer < ranks ? gpuOf.applyAsInt(peer) : peer,
                              bytes,
                              weight)));
        }
      }
    }
    double channels = (double) ranks * schedule.channels();
    double sent = messages.stream().mapToDouble(Demand.SampledMessage::weight).sum();
    return new Demand(
        messages,
        Math.max(0, channels * schedule.steps() - sent),
        schedule.relayDepth() > 0 ? channels + sent : 2 * channels,
        schedule.relayDepth() > 0
            ? Optional.of(
                new Demand.Stream(
                    schedule.streamBytes(),
                    schedule.relayDepth(),
                    schedule.fabricDepth(),
                    plan.kernel()))
            : Optional.empty(),
        spec.repeat().map(Long::doubleValue).orElse(Double.POSITIVE_INFINITY));
  }

  @Override
  public ChunkSizes chunks(Scenario scenario, Demand demand, int rankCount) {
    return ChunkChoice.choose(scenario, demand, rankCount, false, spec.op().hasRoot());
  }

  @Override
  public long repetitions() {
    return repetitions;
  }

  @Override
  public double flopsPerRepetition() {
    return (double) ranks
        * spec.compute().ps()
        * cluster.gpuTflops()
        * cluster.energy().utilisation();
  }

  @Override
  public Optional<String> algorithm() {
    return Optional.of(plan.name());
  }

  @Override
  public Optional<WorkloadReport> report(WorkloadOutcome outcome) {
    return Optional.of(CollectiveReport.of(spec, plan, finishedBefore, outcome));
  }

  @Override
  public WorkloadEvidence evidence(WorkloadOutcome outcome) {
    return new WorkloadEvidence() {
      @Override
      public ComputeOverlap computeOverlap() {
        return ComputeOverlap.NEVER;
      }

      @Override
      public double kernelPs() {
        return kernelBusyPs() * CollectiveReport.finishedByAll(outcome);
      }

      @Override
      public double latencyPs() {
        return chainPs(
                cluster.nvlink().map(nvlink -> 2.0 * nvlink.latency().ps()).orElse(0.0),
                meanFabricLatencyPs())
            * CollectiveReport.finishedByAll(outcome);
      }

      @Override
      public double relayingPs() {
        return (plan.kernel().launchPs()
                + plan.kernel().finishPs()
                + chainPs(
                    (double) plan.kernel().near().delayPs(),
                    (double) plan.kernel().far().delayPs()))
            * CollectiveReport.finishedByAll(outcome);
      }

      @Override
      public boolean waitsForRoundTrips() {
        return ranks > topology.gpusPerNode() && plan.kernel().far().encoding().slots().hasWindow();
      }

      @Override
      public double nvlinkPayloadShare() {
        return plan.kernel().near().encoding().payloadShare();
      }

      @Override
      public boolean fillsAChain() {
        return plan.schedule().fabricDepth() > 0;
      }

      @Override
      public double nicDuty() {
        return plan.kernel().far().encoding().nicDuty();
      }
    };
  }

  /**
   * The time that a middle rank's busiest channel needs to fetch all that it sends in one
   * repetition.
   */
  private double kernelBusyPs() {
    Schedule schedule = plan.schedule();
    long[] steps = Demand.spread(schedule.steps(), SAMPLED_STEPS);
    long mostBytes =
        IntStream.range(0, schedule.channels())
            .mapToLong(
                channel ->
                    LongStream.of(steps)
                        .flatMap(
                            step ->
                                bytesByPeer(ranks / 2, channel, (int) step).values().stream()
                                    .mapToLong(Long::longValue))
                        .sum())
            .max()
            .orElse(0);
    return mostBytes
        * plan.kernel().channelPsPerByte()
        * schedule.steps()
        / Math.max(1, steps.length);
  }

  private double meanFabricLatencyPs() {
    Demand demand = demand();
    double links =
        demand.sum(Medium.FABRIC, Demand.SampledMessage::hops)
            / Math.max(1, demand.sum(Medium.FABRIC, message -> 1));
    return links * cluster.linkLatency().ps()
        + Math.max(0, links - 1) * cluster.switchLatency().ps()
        + cluster.nicLatency().ps();
  }

  /**
   * A delay for each message within a node and between nodes, summed over the relays of a stream,
   * or else over the steps.
   */
  private double chainPs(double nearPs, double farPs) {
    Schedule schedule = plan.schedule();
    Demand demand = demand();
    double far = demand.sum(Medium.FABRIC, message -> 1);
    double farShare =
        schedule.fabricDepth() > 0
            ? (double) schedule.fabricDepth() / schedule.relayDepth()
            : far / Math.max(1, far + demand.sum(Medium.NVLINK, message -> 1));
    return (schedule.relayDepth() > 0 ? schedule.relayDepth() : schedule.steps())
        * (farShare * farPs + (1 - farShare) * nearPs);
  }

  private CollectiveProgram program(boolean ofSwitch, RoundGate gate) {
    return new CollectiveProgram(
        plan.schedule(),
        ofSwitch ? inSwitch : plan.kernel(),
        ofSwitch ? 0 : relayWait.get().nicPsPerByte(),
        repetitions,
        ofSwitch ? 0 : spec.compute().ps(),
        gate);
  }

  private CollectiveTraffic.RelayWait relayWait(Scenario scenario) {
    if (plan.schedule().fabricDepth() == 0) {
      return new CollectiveTraffic.RelayWait(0, 0);
    }
    Demand demand = demand();
    Demand.Stream stream = demand.stream().orElseThrow();
    ChunkChoice.RelayWaits waits = ChunkChoice.RelayWaits.of(scenario, demand, stream, ranks);
    double bytes = (double) Math.max(1, stream.bytes());
    return new CollectiveTraffic.RelayWait(
        waits.nicPs() / bytes,
        (plan.algorithm() == AlgorithmName.TREE ? NVLINK_WAIT_SHARE : 0)
            * (waits.allPs() / stream.fabricDepth() - waits.nicPs())
            / bytes);
  }

  private RoundSchedule newSchedule() {
    Script script = new Script();
    int compute = script.add("compute", new Task.Compute(spec.compute().ps(), Task.Compute.GPU));
    script.require(
        script.add("collective", new Task.Collective(spec.op(), spec.size().count(), 0)),
        compute,
        true);
    return new RoundSchedule(
        Trace.ofStages(ranks, List.of(script), List.of(RankGroup.strided(1, ranks))),
        repetitions,
        Optional.empty());
  }

  private GroupTraffic ownTraffic(Scenario scenario) {
    Demand demand = demand();
    ChunkSizes chunks = chunks(scenario, demand, ranks);
    return new CollectiveTraffic(
        plan,
        inSwitch,
        relayWait.get(),
        ranks,
        Optional.of(chunks),
        demand.chunkHops(topology, chunks),
        new GroupTraffic.Repeats(repetitions, spec.compute().ps(), spec.op().hasRoot()));
  }

  private Map<Integer, Long> bytesByPeer(int rank, int channel, int step) {
    Map<Integer, Long> sent = new LinkedHashMap<>();
    double density = plan.schedule().density(step);
    plan.schedule()
        .describe(
            rank,
            channel,
            step,
            new Step() {
              @Override
              public void send(int peer, int peerChannel, Span span) {
                if (span.bytes() > 0) {
                  sent.merge(peer, (long) Math.ceil(span.bytes() * density), Long::sum);
                }
              }

              @Override
              public void receive(int peer, Span span, Effect effect) {
                // The sender counts these bytes.
              }
            });
    return sent;
  }
}
