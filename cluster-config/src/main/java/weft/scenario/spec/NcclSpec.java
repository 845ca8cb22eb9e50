package weft.scenario.spec;

import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import weft.units.Bandwidth;
import weft.units.Time;

/**
 * What NCCL's kernels cost on a machine, and what they may do. docs/how-to/nccl.md explains the
 * model.
 *
 * @param channels thread blocks that move data side by side
 * @param simpleSetup what the Simple protocol adds to a launch
 * @param proxyLatency for the CPU thread that hands each slice to the NIC
 * @param proxyLlSpeed at which a node's proxies check the flags of LL
 * @param nicEfficiency the share of the time that a NIC has data to send
 */
public record NcclSpec(
    Generation generation,
    int channels,
    Map<Protocol, Cost> costs,
    Time simpleSetup,
    Optional<Nvls> nvls,
    P2p p2p,
    Time proxyLatency,
    Bandwidth proxyLlSpeed,
    double nicEfficiency,
    Rules rules) {
  /** Which of NCCL's own tuning constants apply. */
  public enum Generation {
    PASCAL,
    VOLTA,
    AMPERE,
    HOPPER,
    BLACKWELL
  }

  /**
   * One protocol.
   *
   * @param latency from the arrival of data until the next step can use it
   * @param channelSpeed of payload through one channel
   */
  public record Cost(Time latency, Bandwidth channelSpeed) {}

  /** Reduction in the NVSwitches: {@code speed} is that at which a GPU's kernels feed it. */
  public record Nvls(Bandwidth speed, int channels) {}

  /**
   * Sends and receives, of which all-to-all is made.
   *
   * @param latency in place of the Simple protocol's, as nothing is summed or passed on
   * @param peerSetup what each peer adds to a launch
   * @param efficiency the share of NVLink's speed that they reach
   */
  public record P2p(Time latency, Time peerSetup, double efficiency) {}

  /** What {@code auto} may choose from, and whether traffic changes rails inside its node. */
  public record Rules(Set<AlgorithmName> algorithms, Set<Protocol> protocols, boolean pxn) {}

  public Cost cost(Protocol protocol) {
    return Objects.requireNonNull(costs.get(protocol));
  }

  /**
   * These rules with rings allowed too, for GPUs on which none of the allowed algorithms can run.
   */
  public NcclSpec withRing() {
    Set<AlgorithmName> algorithms = EnumSet.of(AlgorithmName.RING);
    algorithms.addAll(rules.algorithms());
    return new NcclSpec(
        generation,
        channels,
        costs,
        simpleSetup,
        nvls,
        p2p,
        proxyLatency,
        proxyLlSpeed,
        nicEfficiency,
        new Rules(algorithms, rules.protocols(), rules.pxn()));
  }
}
