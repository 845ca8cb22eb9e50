package weft.engine.recovery;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.WorkloadSpec;
import weft.topology.Slice;
import weft.topology.Topology;

/** Which GPUs a job starts again on. A run and a campaign both ask it. */
public final class RestartRule {

  private final RecoverySpec.Policy policy;
  private final WorkloadSpec workload;
  private final BitSet home;
  private final int wanted;

  /** The neighbouring GPUs that go out of service together. */
  private final int unitGpus;

  /** The job began on the GPUs of {@code home}, beside which it had {@code otherGpus}. */
  public RestartRule(
      RecoverySpec.Policy policy,
      WorkloadSpec workload,
      BitSet home,
      int otherGpus,
      Topology topology) {
    this.policy = policy;
    this.workload = workload;
    this.home = home;
    wanted = workload.ranksOn(home.cardinality());
    int width = topology.gpusPerNode();
    boolean spares = policy == RecoverySpec.Policy.SPARE;
    // Schedulers drain a server with a dead GPU, which keeps a model's groups on NVLink.
    boolean byServers =
        workload.suitsAnyNodes()
            && !topology.isDirect()
            && width <= Topology.LARGEST_SERVER_GPUS
            && wanted % width == 0
            && (spares ? otherGpus >= width : wanted > width);
    unitGpus = spares && topology.slice().isPresent() ? Slice.CUBE_CHIPS : byServers ? width : 1;
  }

  /** Those of some live GPUs that the job can be given. */
  public BitSet inService(BitSet alive) {
    BitSet usable = (BitSet) alive.clone();
    for (int dead = alive.nextClearBit(0);
        dead < alive.length() + unitGpus;
        dead = alive.nextClearBit(dead + 1)) {
      usable.clear(dead - dead % unitGpus, dead - dead % unitGpus + unitGpus);
    }
    return usable;
  }

  /**
   * The GPUs for a job whose ranks were on some. Those of {@code usable} are in service, and no
   * other job's. Empty if they are too few.
   */
  public Optional<BitSet> choose(BitSet held, BitSet usable) {
    BitSet offered =
        policy == RecoverySpec.Policy.SPARE ? (BitSet) usable.clone() : both(home, usable);
    int ranks = Math.min(wanted, workload.ranksOn(offered.cardinality()));
    if (ranks < (policy.shrinks() ? 1 : wanted)) {
      return Optional.empty();
    }
    if (policy.shrinks() && unitGpus == 1) {
      return Optional.of(offered);
    }
    BitSet chosen = both(held, offered);
    offered.andNot(held);
    int kept = chosen.cardinality();
    for (; kept > ranks; kept--) {
      chosen.clear(chosen.length() - 1);
    }
    offered.stream().limit(ranks - kept).forEach(chosen::set);
    return Optional.of(chosen);
  }

  /** Whether a job that holds so many GPUs has shrunk. */
  public boolean isShrunk(int heldGpus) {
    return policy.shrinks() && workload.ranksOn(heldGpus) < wanted;
  }

  /**
   * Whether a job should restart to grow. That costs all its GPUs, so unless it is elastic it waits
   * for the last repair that adds to it.
   */
  public boolean grows(int heldGpus, BitSet alive, BitSet aliveOnceRepaired) {
    int ranks = ranksAmong(alive);
    return ranks > workload.ranksOn(heldGpus)
        && (policy == RecoverySpec.Policy.ELASTIC || ranks >= ranksAmong(aliveOnceRepaired));
  }

  /** The GPUs of a list that have ranks; a layout may leave the last ones idle. */
  public BitSet working(List<Integer> gpus) {
    return setOf(gpus.subList(0, workload.ranksOn(gpus.size())));
  }

  public static BitSet setOf(List<Integer> gpus) {
    BitSet set = new BitSet();
    gpus.forEach(set::set);
    return set;
  }

  /** Why the job cannot start. */
  String shortage() {
    return switch (policy) {
      case SPARE -> "too few spare GPUs were left";
      case SHRINK, ELASTIC -> "too few GPUs were left";
      default -> "it needed all of its GPUs";
    };
  }

  private int ranksAmong(BitSet alive) {
    return workload.ranksOn(both(home, inService(alive)).cardinality());
  }

  private static BitSet both(BitSet some, BitSet others) {
    BitSet common = (BitSet) some.clone();
    common.and(others);
    return common;
  }
}
