package weft.engine.recovery;

import java.util.BitSet;
import java.util.Optional;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.WorkloadSpec;

/**
 * Which GPUs a job starts again on. A run and a campaign both ask it.
 *
 * @param home the GPUs that the job began on
 */
public record RestartRule(RecoverySpec.Policy policy, WorkloadSpec workload, BitSet home) {
  /**
   * The GPUs for a job that held some. Those of {@code usable} are alive, and no other job's. Empty
   * if they are too few.
   */
  public Optional<BitSet> choose(BitSet held, BitSet usable) {
    int wanted = ranksOn(home);
    BitSet chosen = both(policy == RecoverySpec.Policy.SPARE ? held : home, usable);
    int count = chosen.cardinality();
    if (policy == RecoverySpec.Policy.SPARE && count < wanted) {
      BitSet spares = (BitSet) usable.clone();
      spares.andNot(held);
      spares.stream().limit(wanted - count).forEach(chosen::set);
    }
    return Optional.of(chosen)
        .filter(gpus -> ranksOn(gpus) >= (policy == RecoverySpec.Policy.SHRINK ? 1 : wanted));
  }

  /** Whether a job that holds so many GPUs has shrunk. */
  public boolean isShrunk(int heldGpus) {
    return policy == RecoverySpec.Policy.SHRINK && workload.ranksOn(heldGpus) < ranksOn(home);
  }

  /**
   * Whether a job should restart to grow. That costs all its GPUs, so it waits for the last repair
   * that adds to it.
   */
  public boolean grows(int heldGpus, BitSet usable, BitSet usableOnceRepaired) {
    int ranks = ranksOn(both(home, usable));
    return ranks > workload.ranksOn(heldGpus) && ranks >= ranksOn(both(home, usableOnceRepaired));
  }

  /** Why the job cannot start. */
  String shortage() {
    return switch (policy) {
      case SPARE -> "too few spare GPUs were left";
      case SHRINK -> "too few GPUs were left";
      default -> "it needed all of its GPUs";
    };
  }

  private int ranksOn(BitSet gpus) {
    return workload.ranksOn(gpus.cardinality());
  }

  private static BitSet both(BitSet some, BitSet others) {
    BitSet common = (BitSet) some.clone();
    common.and(others);
    return common;
  }
}
