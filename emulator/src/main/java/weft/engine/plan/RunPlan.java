package weft.engine.plan;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.fault.Fault;
import weft.scenario.spec.CongestionSpec;
import weft.scenario.spec.EngineSpec;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.workload.core.Demand;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;

/**
 * A scenario with every {@code auto} resolved. Every JVM derives the same plan from the same
 * scenario.
 *
 * @param workload the workload of the first phase
 * @param demands one for each phase
 */
public record RunPlan(
    Scenario scenario, Workload workload, List<Demand> demands, List<ChunkSizes> chunksByPhase) {
  /** Up to this many chunk-hops, a job is emulated in full even with shortcuts on. */
  private static final long WHOLE_HOPS = 8_000_000;

  /** With faults the limit is higher, because a nanosecond can decide whether a packet is lost. */
  private static final long WHOLE_HOPS_WITH_FAULTS = 40_000_000;

  public static RunPlan of(Scenario scenario) {
    List<Workload> workloads =
        scenario.phases().stream()
            .map(
                phase ->
                    Workload.of(
                        phase.workload(),
                        new WorkloadRequest(
                            scenario, phase.slice(), scenario.ranks(), 0, false, 0)))
            .toList();
    List<Demand> demands = workloads.stream().map(Workload::demand).toList();
    return new RunPlan(
        scenario,
        workloads.get(0),
        demands,
        IntStream.range(0, demands.size())
            .mapToObj(
                phase ->
                    workloads.get(phase).chunks(scenario, demands.get(phase), scenario.ranks()))
            .toList());
  }

  /** The chunk sizes of the first phase. */
  public ChunkSizes chunks() {
    return chunksByPhase.get(0);
  }

  /** The largest chunks of any phase, which the buffers must have room for. */
  public ChunkSizes largestChunks() {
    return chunksByPhase.stream().reduce(chunks(), ChunkSizes::orLarger);
  }

  public Topology topology() {
    return scenario.cluster().topology();
  }

  /** Whether the run takes its times from excerpts. That needs ranks that all do the same. */
  public boolean usesExcerpts() {
    boolean rewires =
        topology().slice().isPresent()
            && !scenario.faults().isEmpty()
            && scenario.recovery().policy() != RecoverySpec.Policy.ABORT;
    boolean eventful = scenario.faults().stream().anyMatch(fault -> fault.atPs() >= 0);
    return scenario.engine().shortcuts()
        && demands.size() == 1
        && !rewires
        && workload.stagedScripts().isPresent()
        && chunkHops(0)
            > scenario.engine().wholeHops().orElse(eventful ? WHOLE_HOPS_WITH_FAULTS : WHOLE_HOPS);
  }

  /**
   * How many rails the first rail represents; 1 if all are emulated. The rails must not contend
   * with each other, and nothing may make one differ: no fault, no ECMP hash, and no random loss or
   * marking.
   */
  public int mirroredRails() {
    Topology topology = topology();
    NetworkSpec network = scenario.network();
    boolean alike =
        topology.hasLikeRails()
            && scenario.ranks() == topology.gpus()
            && topology.bisectionLinks() >= topology.gpus() / 2.0
            && network.routing() != NetworkSpec.RoutingMode.ECMP
            && network.flowControl() != NetworkSpec.FlowControlMode.NONE
            && network.congestion() instanceof CongestionSpec.Off
            && scenario.faults().isEmpty()
            && scenario.recovery().policy() == RecoverySpec.Policy.ABORT;
    return alike && scenario.engine().shortcuts() && isLargeOnLikeRails()
        ? topology.gpusPerNode()
        : 1;
  }

  /** True if a shortcut is active, so that an injected fault needs a replay. */
  public boolean usesShortcut() {
    return usesExcerpts() || mirroredRails() > 1;
  }

  /** The same plan under other faults, and without an end. Its scenario's text is not changed. */
  public RunPlan withFaults(List<Fault> faults) {
    return new RunPlan(
        new Scenario(
            scenario.seed(),
            scenario.cluster(),
            scenario.network(),
            scenario.phases(),
            faults,
            scenario.recovery(),
            new EngineSpec(scenario.engine().shortcuts(), 0, Optional.empty(), Optional.empty()),
            Optional.empty(),
            scenario.source(),
            List.of()),
        workload,
        demands,
        chunksByPhase);
  }

  /** An estimate of the work of one repetition of a phase, without shortcuts. */
  double chunkHops(int phase) {
    return workload.chunkHops(topology(), demands.get(phase), chunksByPhase.get(phase));
  }

  private boolean isLargeOnLikeRails() {
    return demands.size() == 1
        && workload.hasIndependentRails()
        && chunkHops(0) > scenario.engine().wholeHops().orElse(WHOLE_HOPS);
  }
}
