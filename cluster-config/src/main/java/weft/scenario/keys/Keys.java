package weft.scenario.keys;

import static weft.settings.Values.bandwidth;
import static weft.settings.Values.choice;
import static weft.settings.Values.integer;
import static weft.settings.Values.listOf;
import static weft.settings.Values.number;
import static weft.settings.Values.onOrOff;
import static weft.settings.Values.oneOf;
import static weft.settings.Values.orWord;
import static weft.settings.Values.size;
import static weft.settings.Values.time;
import static weft.settings.Values.whole;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.catalogue.Cabling;
import weft.catalogue.GpuModel;
import weft.catalogue.Presets;
import weft.formats.cluster.ClusterFormat;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.read.FabricReader;
import weft.scenario.read.TopologyReader;
import weft.scenario.read.TrainingKeys;
import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.CongestionSpec;
import weft.scenario.spec.Extensions;
import weft.scenario.spec.NcclSpec;
import weft.scenario.spec.NetworkSpec.FlowControlMode;
import weft.scenario.spec.NetworkSpec.RoutingMode;
import weft.scenario.spec.Protocol;
import weft.scenario.spec.RecoverySpec;
import weft.settings.Key;
import weft.settings.Parser;
import weft.settings.Schema;
import weft.settings.Values;
import weft.topology.ClosShape;
import weft.topology.DomainWirings;
import weft.traffic.Operation;
import weft.traffic.TrafficPattern;
import weft.units.Bandwidth;
import weft.units.Bytes;
import weft.units.Time;

/**
 * Every scenario key, with its range. The manual explains them, and a test holds it to this list.
 */
public final class Keys {
  public static final Schema SCHEMA = new Schema();
  private static final String AUTO = "auto";
  public static final int MOST_GPUS = 1 << 20;
  public static final Parser<String> A_NAME =
      new Parser<>("a name of up to 40 characters", Keys::name);
  public static final Parser<List<Integer>> A_SHAPE =
      new Parser<>("sides, such as [4, 4, 8]", TopologyReader::parseShape);
  private static final Parser<Double> A_RATIO = new Parser<>("1 to 1024, or as 4:1", Keys::ratio);

  public static final Key<Long> SEED = SCHEMA.key("seed", whole(Long.MIN_VALUE, Long.MAX_VALUE));

  public static final Key<String> PRESET = SCHEMA.key("cluster.preset", oneOf(Presets.NAMES));
  public static final Key<String> CLUSTER_FILE = SCHEMA.key("cluster.file", Values.text("a file"));
  public static final Key<ClusterFormat> CLUSTER_FORMAT =
      SCHEMA.key("cluster.format", choice(ClusterFormat.class));
  public static final Key<String> NAME = SCHEMA.key("cluster.name", A_NAME);
  public static final Key<Integer> GPUS = SCHEMA.key("cluster.gpus", integer(1, MOST_GPUS));
  public static final Key<Integer> MAX_GPUS = SCHEMA.key("cluster.max-gpus", integer(1, MOST_GPUS));
  public static final Key<TopologyReader.Form> TOPOLOGY =
      SCHEMA.key("cluster.topology", choice(TopologyReader.Form.class));
  public static final Key<Optional<List<Integer>>> SHAPE =
      SCHEMA.key("cluster.shape", orWord(AUTO, A_SHAPE));
  public static final Key<Boolean> TWISTED = SCHEMA.key("cluster.twisted", onOrOff());
  public static final Key<Optional<Integer>> GLOBAL_LINKS =
      SCHEMA.key("cluster.global-links", orWord(AUTO, integer(1, 64)));
  public static final Key<Integer> OCS_PORTS = SCHEMA.key("cluster.ocs.ports", integer(2, 4096));
  public static final Key<Time> OCS_RECONFIGURATION =
      SCHEMA.key("cluster.ocs.reconfiguration", time("0", "1h"));
  public static final Key<Time> OCS_LINK_UP = SCHEMA.key("cluster.ocs.link-up", time("0", "1h"));
  public static final Key<Optional<Double>> GPU_TFLOPS =
      SCHEMA.key("cluster.gpu-tflops", orWord(AUTO, number(0.001, 1e9)));
  public static final Key<Integer> GPUS_PER_NODE =
      SCHEMA.key("cluster.gpus-per-node", integer(1, 256));
  public static final Key<Optional<Integer>> RAILS =
      SCHEMA.key("cluster.rails", orWord(AUTO, integer(1, 256)));
  public static final Key<List<GpuModel>> GPU_MODELS =
      SCHEMA.key("cluster.gpu-models", listOf(choice(GpuModel.class), 8));
  public static final Key<Optional<Integer>> NODES_PER_RACK =
      SCHEMA.key("cluster.nodes-per-rack", orWord(AUTO, integer(1, 4096)));
  public static final Key<Optional<Integer>> TIERS =
      SCHEMA.key("cluster.tiers", orWord(AUTO, integer(1, ClosShape.MAX_TIERS)));
  public static final Key<Optional<Integer>> RADIX =
      SCHEMA.key("cluster.radix", orWord(AUTO, integer(2, ClosShape.MAX_RADIX)));
  public static final Key<Double> OVERSUBSCRIPTION =
      SCHEMA.key("cluster.oversubscription", A_RATIO);
  public static final Key<Integer> PLANES = SCHEMA.key("cluster.planes", integer(0, 32));
  public static final Key<Optional<Integer>> POD_GPUS =
      SCHEMA.key("cluster.pod-gpus", orWord(AUTO, integer(1, MOST_GPUS)));
  public static final Key<Integer> LEAF_GPUS = SCHEMA.key("cluster.leaf-gpus", integer(1, 2048));
  public static final Key<Double> POD_OVERSUBSCRIPTION =
      SCHEMA.key("cluster.pod-oversubscription", A_RATIO);
  public static final Key<Integer> SITES = SCHEMA.key("cluster.sites.count", integer(1, 64));
  public static final Key<String> SITE_PRESET =
      SCHEMA.key(
          "cluster.sites.preset",
          oneOf(Presets.NAMES.stream().filter(name -> !name.equals(Presets.SITES)).toList()));
  public static final Key<Double> SITE_KM =
      SCHEMA.key("cluster.sites.distance-km", number(0, 20_000));
  public static final Key<Integer> SITE_LINKS = SCHEMA.key("cluster.sites.links", integer(1, 2048));
  public static final Key<Optional<Integer>> NODES_PER_STORAGE =
      SCHEMA.key("cluster.front-end.nodes-per-storage", orWord("off", integer(1, MOST_GPUS)));
  public static final Key<Integer> FRONT_END_RADIX =
      SCHEMA.key("cluster.front-end.radix", integer(64, ClosShape.MAX_RADIX));
  public static final Key<Bandwidth> FRONT_END_SPEED =
      SCHEMA.key("cluster.front-end.link-speed", bandwidth("100Mbps", "100Tbps"));
  public static final Key<Cabling> MEDIUM = SCHEMA.key("cluster.medium", choice(Cabling.class));
  public static final Key<Time> FIBRE_LATENCY =
      SCHEMA.key("cluster.fibre-latency", time("0", "1ms"));
  public static final Key<Bandwidth> LINK_SPEED =
      SCHEMA.key("cluster.link-speed", bandwidth("100Mbps", "100Tbps"));
  public static final Key<Time> LINK_LATENCY =
      SCHEMA.key("cluster.link-latency", time("1ns", "100ms"));
  public static final Key<Time> SWITCH_LATENCY =
      SCHEMA.key("cluster.switch-latency", time("0", "100ms"));
  public static final Key<Time> NIC_LATENCY = SCHEMA.key("cluster.nic-latency", time("0", "100ms"));
  public static final Key<Time> LAUNCH_LATENCY =
      SCHEMA.key("cluster.launch-latency", time("0", "1s"));
  public static final Key<FabricReader.Wiring> NVLINK_WIRING =
      SCHEMA.key("cluster.nvlink.wiring", choice(FabricReader.Wiring.class));
  public static final Key<List<DomainWirings.Pair>> NVLINK_PAIRS =
      SCHEMA.key(
          "cluster.nvlink.pairs",
          listOf(new Parser<>("pairs of GPUs", FabricReader::parsePair), 8192));
  public static final Key<Optional<Integer>> BOARD_GPUS =
      SCHEMA.key("cluster.nvlink.board-gpus", orWord("all", integer(1, 256)));
  public static final Key<Integer> NVLINK_SPINES =
      SCHEMA.key("cluster.nvlink.spines", integer(0, 64));
  public static final Key<Cabling> NVLINK_MEDIUM =
      SCHEMA.key("cluster.nvlink.medium", choice(Cabling.class));
  public static final Key<List<Integer>> NVLINK_LINKS =
      SCHEMA.key("cluster.nvlink.links", listOf(integer(1, 64), 32));
  public static final Key<Bandwidth> NVLINK_SPEED =
      SCHEMA.key("cluster.nvlink.link-speed", bandwidth("100Mbps", "100Tbps"));
  public static final Key<Double> NVLINK_EFFICIENCY =
      SCHEMA.key("cluster.nvlink.efficiency", number(0.01, 1));
  public static final Key<Time> NVLINK_LATENCY =
      SCHEMA.key("cluster.nvlink.latency", time("1ns", "100ms"));
  public static final Key<Bytes> NVLINK_BUFFER =
      SCHEMA.key("cluster.nvlink.buffer", size("1KiB", "1GiB"));
  public static final Key<Bandwidth> PCIE_SPEED =
      SCHEMA.key("cluster.pcie-speed", bandwidth("100Mbps", "100Tbps"));
  public static final EnergyKeys ENERGY = new EnergyKeys(SCHEMA);

  public static final Key<FlowControlMode> FLOW_CONTROL =
      SCHEMA.key("network.flow-control", choice(FlowControlMode.class));
  public static final Key<RoutingMode> ROUTING =
      SCHEMA.key("network.routing", choice(RoutingMode.class));
  public static final Key<Boolean> DATELINES = SCHEMA.key("network.datelines", onOrOff());
  public static final Key<String> HASH_SALT =
      SCHEMA.key("network.hash-salt", oneOf(List.of("per-switch", "shared")));
  public static final Key<Integer> QUEUE_PAIRS = SCHEMA.key("network.queue-pairs", integer(1, 128));
  public static final Key<Integer> CLASSES = SCHEMA.key("network.classes", integer(1, 8));
  public static final Key<CongestionSpec.Name> CONGESTION_CONTROL =
      SCHEMA.key(
          "network.congestion-control",
          Extensions.orConstant(Extensions.Kind.CONGESTION_CONTROL, CongestionSpec.Name.EXTENSION));
  public static final Key<Optional<Bytes>> CHUNK =
      SCHEMA.key("network.chunk", orWord(AUTO, size("64", "64MiB")));
  public static final Key<Optional<Bytes>> NVLINK_CHUNK =
      SCHEMA.key("network.nvlink-chunk", orWord(AUTO, size("64", "64MiB")));
  public static final Key<Bytes> MTU = SCHEMA.key("network.mtu", size("256", "64KiB"));
  public static final Key<Bytes> HEADER = SCHEMA.key("network.header", size("0", "1KiB"));
  public static final Key<Bytes> BUFFER = SCHEMA.key("network.buffer", size("1KiB", "64GiB"));
  public static final Key<Optional<Bytes>> XOFF =
      SCHEMA.key("network.pfc.xoff", orWord(AUTO, size("1KiB", "64GiB")));
  public static final Key<Optional<Bytes>> XON =
      SCHEMA.key("network.pfc.xon", orWord(AUTO, size("1", "64GiB")));

  public static final Key<Optional<Time>> PFC_WATCHDOG =
      SCHEMA.key(
          "network.pfc.watchdog",
          orWord(
              "off",
              new Parser<>(
                  "on, or 1us to 1h",
                  time("1us", "1h")
                      .compose(text -> text.matches("(?i)on|true") ? "100ms" : text))));
  public static final Key<Optional<Bytes>> SHARED_BUFFER =
      SCHEMA.key("network.shared-buffer", orWord("off", size("16KiB", "1TiB")));
  public static final Key<Double> ALPHA =
      SCHEMA.key("network.shared-buffer-alpha", number(0.001, 64));
  public static final Key<Optional<Bytes>> ECN_MIN =
      SCHEMA.key("network.ecn.min", orWord(AUTO, size("0", "64GiB")));
  public static final Key<Optional<Bytes>> ECN_MAX =
      SCHEMA.key("network.ecn.max", orWord(AUTO, size("1KiB", "64GiB")));
  public static final Key<Double> ECN_PROBABILITY =
      SCHEMA.key("network.ecn.probability", number(1e-6, 1));
  public static final Key<Double> DCQCN_GAIN = SCHEMA.key("network.dcqcn.gain", number(1e-6, 1));
  public static final Key<Time> DCQCN_DECREASE =
      SCHEMA.key("network.dcqcn.decrease-interval", time("100ns", "1s"));
  public static final Key<Time> DCQCN_INCREASE =
      SCHEMA.key("network.dcqcn.increase-interval", time("1us", "1s"));
  public static final Key<Bandwidth> DCQCN_STEP =
      SCHEMA.key("network.dcqcn.additive-step", bandwidth("1Mbps", "100Tbps"));
  public static final Key<Bandwidth> DCQCN_HYPER_STEP =
      SCHEMA.key("network.dcqcn.hyper-step", bandwidth("1Mbps", "100Tbps"));
  public static final Key<Double> HPCC_UTILISATION =
      SCHEMA.key("network.hpcc.utilisation", number(0.1, 0.999));
  public static final Key<Time> SWIFT_DELAY =
      SCHEMA.key("network.swift.target-delay", time("100ns", "1s"));

  public static final Key<Integer> SLOTS =
      SCHEMA.key("network.aggregation.slots", integer(1, 1 << 20));
  public static final Key<Bytes> SLOT_SIZE =
      SCHEMA.key("network.aggregation.slot-size", size("64", "16MiB"));
  public static final Key<Time> AGGREGATION_LATENCY =
      SCHEMA.key("network.aggregation.latency", time("0", "1ms"));

  public static final Key<Optional<NcclSpec.Generation>> GENERATION =
      SCHEMA.key("nccl.generation", orWord("none", choice(NcclSpec.Generation.class)));
  public static final Key<Integer> NCCL_CHANNELS = SCHEMA.key("nccl.channels", integer(1, 64));
  public static final Map<Protocol, Key<Time>> STEP_LATENCY =
      byProtocol("latency", time("0", "1ms"));
  public static final Map<Protocol, Key<Bandwidth>> CHANNEL_SPEED =
      byProtocol("channel-speed", bandwidth("100Mbps", "100Tbps"));
  public static final Key<Time> SIMPLE_SETUP = SCHEMA.key("nccl.simple.setup", time("0", "1ms"));
  public static final Key<Optional<Bandwidth>> NVLS_SPEED =
      SCHEMA.key("nccl.nvls.speed", orWord("off", bandwidth("100Mbps", "100Tbps")));
  public static final Key<Integer> NVLS_CHANNELS = SCHEMA.key("nccl.nvls.channels", integer(1, 64));
  public static final Key<Time> P2P_LATENCY = SCHEMA.key("nccl.p2p.latency", time("0", "1ms"));
  public static final Key<Time> P2P_PEER_SETUP =
      SCHEMA.key("nccl.p2p.peer-setup", time("0", "1ms"));
  public static final Key<Double> P2P_EFFICIENCY =
      SCHEMA.key("nccl.p2p.efficiency", number(0.05, 1));
  public static final Key<Time> PROXY_LATENCY = SCHEMA.key("nccl.proxy-latency", time("0", "1ms"));
  public static final Key<Bandwidth> PROXY_LL_SPEED =
      SCHEMA.key("nccl.proxy-ll-speed", bandwidth("100Mbps", "100Tbps"));
  public static final Key<Double> NIC_EFFICIENCY =
      SCHEMA.key("nccl.nic-efficiency", number(0.05, 1));

  // NCCL's own variables. Keys ignore case and take _ for -, so NCCL_ALGO is this first one.
  public static final Key<NcclList<AlgorithmName>> NCCL_ALGO =
      SCHEMA.key("nccl-algo", new Parser<>("a list of NCCL's algorithms", NcclList::ofAlgorithms));
  public static final Key<NcclList<Protocol>> NCCL_PROTO =
      SCHEMA.key("nccl-proto", new Parser<>("a list of NCCL's protocols", NcclList::ofProtocols));
  public static final Key<Integer> NCCL_NVLS_ENABLE = SCHEMA.key("nccl-nvls-enable", integer(0, 2));
  public static final Key<Integer> NCCL_COLLNET_ENABLE =
      SCHEMA.key("nccl-collnet-enable", integer(0, 1));
  public static final Key<Integer> NCCL_PXN_DISABLE = SCHEMA.key("nccl-pxn-disable", integer(0, 1));
  public static final Key<Integer> NCCL_QPS =
      SCHEMA.key("nccl-ib-qps-per-connection", integer(1, 128));

  public static final Key<String> TYPE =
      SCHEMA.key("workload.type", oneOf(List.of("collective", "flows", "trace", "training")));
  public static final Key<Operation> OP = SCHEMA.key("workload.op", choice(Operation.class));
  public static final Key<TrafficPattern> PATTERN =
      SCHEMA.key("workload.pattern", choice(TrafficPattern.class));
  public static final Key<Bytes> SIZE = SCHEMA.key("workload.size", size("1", "1TiB"));
  public static final Key<Optional<AlgorithmName>> ALGORITHM =
      SCHEMA.key(
          "workload.algorithm",
          orWord(AUTO, Extensions.orConstant(Extensions.Kind.COLLECTIVE, AlgorithmName.EXTENSION)));
  public static final Key<Optional<Protocol>> PROTOCOL =
      SCHEMA.key("workload.protocol", orWord(AUTO, choice(Protocol.class)));
  public static final Key<Double> DENSITY = SCHEMA.key("workload.density", number(1e-6, 1));
  public static final Key<Double> OVERLAP = SCHEMA.key("workload.overlap", number(0, 1));
  public static final Key<Optional<Integer>> CHANNELS =
      SCHEMA.key("workload.channels", orWord(AUTO, integer(1, 64)));
  public static final Key<Optional<Long>> REPEAT =
      SCHEMA.key("workload.repeat", orWord("forever", whole(1, 1_000_000_000)));
  public static final Key<Time> COMPUTE = SCHEMA.key("workload.compute", time("0", "1h"));
  public static final Key<String> THEN =
      SCHEMA.key("workload.then", Values.text("a list of blocks"));
  public static final Key<String> FILE = SCHEMA.key("workload.file", Values.text("a file"));
  public static final Key<String> FORMAT =
      SCHEMA.key(
          "workload.format", oneOf(List.of("htsim", "hpcc", "csv", "chakra", "aicb", "goal")));
  public static final Key<Integer> RANKS = SCHEMA.key("workload.ranks", integer(1, MOST_GPUS));

  public static final Key<String> DISTRIBUTION =
      SCHEMA.key("workload.distribution", Values.text("a file"));
  public static final Key<Double> LOAD = SCHEMA.key("workload.load", number(1e-6, 1));
  public static final Key<Time> DURATION = SCHEMA.key("workload.duration", time("1ns", "1d"));
  public static final TrainingKeys TRAINING = new TrainingKeys(SCHEMA);
  public static final CampaignKeys CAMPAIGN = new CampaignKeys(SCHEMA);

  public static final Key<String> JOBS = SCHEMA.key("jobs", Values.text("a list of blocks"));
  public static final Key<String> ONLY_JOB = SCHEMA.key("only-job", Values.text("a job's name"));
  public static final Key<String> FAULTS = SCHEMA.key("faults", Values.text("a list of blocks"));
  public static final Key<Time> DETECTION = SCHEMA.key("recovery.detection", time("0", "1min"));
  public static final Key<Time> CONVERGENCE = SCHEMA.key("recovery.convergence", time("0", "1h"));
  public static final Key<RecoverySpec.LocalRepair> LOCAL_REPAIR =
      SCHEMA.key("recovery.local-repair", choice(RecoverySpec.LocalRepair.class));
  public static final Key<Optional<RecoverySpec.Retransmission>> RETRANSMISSION =
      SCHEMA.key(
          "recovery.retransmission", orWord(AUTO, choice(RecoverySpec.Retransmission.class)));
  public static final Key<Time> TIMEOUT = SCHEMA.key("recovery.timeout", time("1us", "1h"));
  public static final Key<Integer> RETRIES = SCHEMA.key("recovery.retries", integer(0, 1000));
  public static final Key<Boolean> NIC_BYPASS = SCHEMA.key("recovery.nic-bypass", onOrOff());
  public static final Key<RecoverySpec.Policy> POLICY =
      SCHEMA.key("recovery.policy", choice(RecoverySpec.Policy.class));
  public static final Key<Optional<Integer>> SPARES =
      SCHEMA.key("recovery.spares", orWord(AUTO, integer(0, MOST_GPUS)));
  public static final Key<Time> WATCHDOG = SCHEMA.key("recovery.watchdog", time("1ms", "6h"));
  public static final Key<Time> RESTART = SCHEMA.key("recovery.restart", time("0", "6h"));

  public static final Key<Optional<Long>> WHOLE_HOPS =
      SCHEMA.key("engine.whole-hops", orWord(AUTO, whole(0, Long.MAX_VALUE)));
  public static final Key<Boolean> SHORTCUTS = SCHEMA.key("engine.shortcuts", onOrOff());
  public static final Key<Double> PACE = SCHEMA.key("engine.pace", number(0, 1e9));
  public static final Key<Optional<Time>> STOP_AT =
      SCHEMA.key("engine.stop-at", orWord("never", time("1ns", "100d")));

  private Keys() {}

  /** Reads {@code 4}, {@code 4:1} or {@code 1:4}. */
  private static double ratio(String text) {
    return number(1, 1024).apply(text.replaceFirst("^1:|:1$", ""));
  }

  private static String name(String text) {
    if (!text.matches("[\\p{L}\\p{N} ._+-]{1,40}")) {
      throw new BadValueException("use up to 40 letters, digits, spaces and the signs . _ + -");
    }
    return text;
  }

  private static <T> Map<Protocol, Key<T>> byProtocol(String name, Parser<T> parser) {
    Map<Protocol, Key<T>> keys = new EnumMap<>(Protocol.class);
    for (Protocol protocol : Protocol.values()) {
      keys.put(protocol, SCHEMA.key("nccl." + Words.of(protocol) + "." + name, parser));
    }
    return keys;
  }
}
