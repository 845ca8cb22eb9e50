package weft.scenario.read;

import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.RecoverySpec.Policy;
import weft.scenario.spec.RecoverySpec.Retransmission;
import weft.settings.Settings;
import weft.topology.Topology;

/** Reads the {@code recovery} block. */
final class RecoveryReader {
  private RecoveryReader() {}

  static RecoverySpec read(Settings settings, Topology topology, NetworkSpec network) {
    boolean inOrder = network.keepsOrder(topology);
    Retransmission retransmission =
        settings
            .get(Keys.RETRANSMISSION)
            .orElse(inOrder ? Retransmission.GO_BACK_N : Retransmission.SELECTIVE_REPEAT);
    if (retransmission == Retransmission.GO_BACK_N && !inOrder) {
      throw settings.refuse(
          Keys.RETRANSMISSION,
          "go-back-n takes reordering for loss, and "
              + (network.routing() == NetworkSpec.RoutingMode.ECMP
                  ? "planes and separate rails reorder; use selective-repeat"
                  : Words.of(network.routing())
                      + " routing reorders; use selective-repeat, or network.routing = ecmp"));
    }
    Policy policy = settings.get(Keys.POLICY);
    int spares =
        topology
            .slice()
            .map(slice -> topology.gpus() - slice.graph().gpus())
            .orElseGet(
                () ->
                    settings
                        .get(Keys.SPARES)
                        .orElse(policy == Policy.SPARE ? topology.gpusPerNode() : 0));
    if (spares >= topology.gpus()) {
      throw new BadInputException(
          settings.placeOf(Keys.SPARES, Keys.POLICY),
          spares
              + " spares leave none of the "
              + topology.gpus()
              + " GPUs for the job; raise cluster.gpus or lower recovery.spares");
    }
    return new RecoverySpec(
        settings.get(Keys.DETECTION),
        settings.get(Keys.CONVERGENCE),
        settings.get(Keys.LOCAL_REPAIR),
        retransmission,
        settings.get(Keys.TIMEOUT),
        settings.get(Keys.RETRIES),
        settings.get(Keys.NIC_BYPASS),
        policy,
        spares,
        settings.get(Keys.WATCHDOG),
        settings.get(Keys.RESTART));
  }

  /** For a workload that cannot go on with fewer GPUs. */
  static void refuseShrink(Settings settings, String why) {
    if (settings.get(Keys.POLICY) == Policy.SHRINK) {
      throw settings.refuse(Keys.POLICY, why + "; use spare or abort");
    }
  }
}
