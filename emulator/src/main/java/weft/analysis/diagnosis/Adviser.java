package weft.analysis.diagnosis;

import com.google.common.math.LongMath;
import com.google.common.primitives.Doubles;
import java.util.List;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.fault.FaultType;
import weft.input.Words;
import weft.scenario.keys.NcclKeys;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.Segments;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.units.Bytes;

/**
 * Finds a change of the scenario that removes a cause. Where it knows none that applies, it gives
 * no advice.
 */
record Adviser(Scenario scenario) {
  private static final int MOST_CHANNELS_PER_PEER = 32;
  private static final long LARGEST_BUFFER_MIB = 1024;

  /**
   * {@code onFabric} says whether a notable part of the cause's time is spent sending over the
   * fabric.
   */
  Advice against(Blame blame, boolean onFabric) {
    NetworkSpec network = scenario.network();
    boolean ecmp = network.routing() == NetworkSpec.RoutingMode.ECMP;
    return switch (blame.cause()) {
      case HASH_COLLISION, PFC_SPREADING, BACK_PRESSURE ->
          when(ecmp, "network.routing", "adaptive");
      case OVERSUBSCRIPTION ->
          when(number("cluster.oversubscription") > 1, "cluster.oversubscription", 1);
      case RETRANSMISSION ->
          when(
              scenario.recovery().retransmission() != RecoverySpec.Retransmission.SELECTIVE_REPEAT,
              "recovery.retransmission",
              "selective-repeat");
      case CONGESTION_CONTROL ->
          when(network.flowControl().isLossless(), "network.congestion-control", "none");
      case ROUND_TRIP -> largerWindow();
      case STRADDLED_GROUPS -> segments();
      case DEADLOCK ->
          scenario.cluster().topology().isDirect()
              ? change("network.datelines", "on")
              : change("recovery.local-repair", "ecmp");
      default -> ofWorkload(blame.cause(), onFabric);
    };
  }

  private Advice ofWorkload(Cause cause, boolean onFabric) {
    int nodeGpus = scenario.cluster().topology().gpusPerNode();
    return switch (cause) {
      case CHECKPOINT -> doubled("workload.checkpoint.every");
      case PIPELINE_BUBBLE ->
          number("workload.pp") < 2
              ? Advice.NONE
              : doubled(
                  number("workload.micro-batches") > 0
                      ? "workload.micro-batches"
                      : "workload.global-batch");
      case TENSOR_COMMUNICATION ->
          when(
              onFabric && nodeGpus > 1 && number("workload.tp") > nodeGpus,
              "workload.tp",
              nodeGpus);
      case EXPOSED_COMMUNICATION,
          PIPELINE_COMMUNICATION,
          CONTEXT_COMMUNICATION,
          EXPERT_COMMUNICATION,
          DATA_COMMUNICATION ->
          when(
              onFabric && ScenarioEdits.valueOf(scenario, "cluster.file").isEmpty(),
              "cluster.link-speed",
              Math.round(2 * Byte.SIZE * scenario.cluster().linkSpeed().gigabytesPerSecond())
                  + "Gbps");
      default -> Advice.NONE;
    };
  }

  /**
   * Plain sends have slots of a fixed size, as has NVLS. Only Simple has the buffer that can be
   * set.
   */
  private Advice largerWindow() {
    if (scenario
        .workload()
        .repeatedOperation()
        .filter(one -> one.op().isPointToPoint())
        .isPresent()) {
      return Advice.set("NCCL_NCHANNELS_PER_NET_PEER", MOST_CHANNELS_PER_PEER);
    }
    if (scenario.workload().hasFixedSlots(scenario)) {
      return Advice.set("workload.algorithm", "hierarchical");
    }
    ClusterSpec cluster = scenario.cluster();
    long mebibytes =
        Math.min(
            LARGEST_BUFFER_MIB,
            LongMath.ceilingPowerOfTwo(
                1 + (cluster.linkSpeed().bytesIn(cluster.longestRoundTripPs()) >> 20)));
    if (mebibytes << 20
        <= ScenarioEdits.valueOf(scenario, NcclKeys.NCCL_BUFFSIZE.path())
            .map(NcclKeys.NCCL_BUFFSIZE.parser())
            .map(Bytes::count)
            .orElse(NcclKeys.USUAL_BUFFER_BYTES)) {
      return Advice.NONE;
    }
    return new Advice(
        "Set NCCL_BUFFSIZE = "
            + (mebibytes << 20)
            + " ("
            + mebibytes
            + " MiB), which lasts a round trip.",
        List.of("NCCL_BUFFSIZE=" + (mebibytes << 20)));
  }

  private Advice segments() {
    int gpus =
        Segments.gpusFor(
            scenario.cluster().topology().gpusPerNode(), scenario.workload().groupSizes());
    return when(gpus < scenario.cluster().topology().gpusPerNode(), "cluster.segment", gpus);
  }

  /** The repair of the faults at some positions. */
  Advice repair(List<Integer> faults) {
    return new Advice(
        (faults.stream().allMatch(at -> scenario.faults().get(at).type() == FaultType.DRAIN)
                ? "Put off the drain of "
                : "Repair or replace ")
            + namesOf(faults)
            + ".",
        List.of(ScenarioEdits.settingWithout(scenario, faults)));
  }

  String namesOf(List<Integer> faults) {
    List<String> names =
        faults.stream().map(at -> scenario.faults().get(at).target().name()).distinct().toList();
    return names.size() == 2 ? String.join(" and ", names) : Words.some(names);
  }

  private Advice doubled(String key) {
    return when(number(key) > 0, key, Math.round(2 * number(key)));
  }

  private double number(String key) {
    return ScenarioEdits.valueOf(scenario, key).map(Doubles::tryParse).orElse(0.0);
  }

  /** The resolved scenario has only the keys that play a part in it. */
  private Advice change(String key, Object value) {
    return ScenarioEdits.valueOf(scenario, key)
        .filter(now -> !now.equals(value.toString()))
        .map(now -> Advice.set(key, value))
        .orElse(Advice.NONE);
  }

  private Advice when(boolean applies, String key, Object value) {
    return applies ? change(key, value) : Advice.NONE;
  }
}
