package weft.scenario.read;

import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.keys.NcclKeys;
import weft.scenario.keys.RunKeys;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.RecoverySpec.Policy;
import weft.scenario.spec.RecoverySpec.Retransmission;
import weft.settings.Settings;
import weft.topology.Topology;
import weft.units.Time;

/** Reads the {@code recovery} block. */
final class RecoveryReader {
  private static final long TIMEOUT_UNIT_PS = 4_096_000;

  /** Assumed: the survivors agree on who is left, and make new communicators. */
  private static final long USUAL_REGROUP_PS = 5 * Time.SECOND_PS;

  /** Twenty hours. */
  private static final int NEVER_EXPONENT = 34;

  private RecoveryReader() {}

  static RecoverySpec read(Settings settings, Topology topology, NetworkSpec network) {
    boolean inOrder = network.keepsOrder(topology);
    Retransmission retransmission =
        settings
            .get(RunKeys.RETRANSMISSION)
            .orElse(
                inOrder && network.flowControl() != NetworkSpec.FlowControlMode.TRIM
                    ? Retransmission.GO_BACK_N
                    : Retransmission.SELECTIVE_REPEAT);
    if (retransmission == Retransmission.GO_BACK_N && !inOrder) {
      throw settings.refuse(
          RunKeys.RETRANSMISSION,
          "go-back-n takes reordering for loss, and "
              + (network.routing() == NetworkSpec.RoutingMode.ECMP
                  ? "planes and separate rails reorder; use selective-repeat"
                  : Words.of(network.routing())
                      + " routing reorders; use selective-repeat, or network.routing = ecmp"));
    }
    Policy policy = settings.get(RunKeys.POLICY);
    int spares =
        topology
            .slice()
            .map(slice -> topology.gpus() - slice.graph().gpus())
            .orElseGet(
                () ->
                    settings
                        .get(RunKeys.SPARES)
                        .orElse(policy == Policy.SPARE ? topology.gpusPerNode() : 0));
    if (spares >= topology.gpus()) {
      throw new BadInputException(
          settings.placeOf(RunKeys.SPARES, RunKeys.POLICY),
          spares
              + " spares leave none of the "
              + topology.gpus()
              + " GPUs for the job; raise cluster.gpus or lower recovery.spares");
    }
    return new RecoverySpec(
        settings.get(RunKeys.DETECTION),
        settings.get(RunKeys.CONVERGENCE),
        settings.get(RunKeys.LOCAL_REPAIR),
        retransmission,
        timeout(settings),
        settings.get(
            settings.isGiven(NcclKeys.NCCL_IB_RETRY_CNT)
                ? NcclKeys.NCCL_IB_RETRY_CNT
                : RunKeys.RETRIES),
        settings.get(RunKeys.NIC_BYPASS),
        policy,
        spares,
        settings.get(RunKeys.WATCHDOG),
        settings.get(RunKeys.RESTART),
        settings
            .get(RunKeys.REGROUP)
            .orElse(new Time(Math.min(USUAL_REGROUP_PS, settings.get(RunKeys.RESTART).ps()))),
        settings.get(RunKeys.MAX_RESTARTS));
  }

  /** NCCL's value is the exponent of InfiniBand's timeout, where 0 means never. */
  private static Time timeout(Settings settings) {
    if (!settings.isGiven(NcclKeys.NCCL_IB_TIMEOUT)) {
      return settings.get(RunKeys.TIMEOUT);
    }
    int exponent = settings.get(NcclKeys.NCCL_IB_TIMEOUT);
    return new Time(TIMEOUT_UNIT_PS << (exponent == 0 ? NEVER_EXPONENT : exponent));
  }
}
