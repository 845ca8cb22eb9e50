package weft.scenario;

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
import weft.imports.ClusterFormat;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.NetworkSpec.FlowControlMode;
import weft.scenario.NetworkSpec.RoutingMode;
import weft.settings.Key;
import weft.settings.Parser;
import weft.settings.Schema;
import weft.settings.Values;
import weft.topology.ClosShape;
import weft.topology.Graphs;
import weft.traffic.Operation;
import weft.traffic.TrafficPattern;
import weft.units.Bandwidth;
import weft.units.Bytes;
import weft.units.Time;

/**
 * Every scenario key, with its range. The manual explains them, and a test holds it to this list.
 */
final class Keys {
  static final Schema SCHEMA = new Schema();
  private static final String AUTO = "auto";
  static final int MOST_GPUS = 1 << 20;
  static final Parser<String> A_NAME = new Parser<>("a name of up to 40 characters", Keys::name);
  static final Parser<List<Integer>> A_SHAPE =
      new Parser<>("sides, such as [4, 4, 8]", TopologyReader::parseShape);
  private static final Parser<Double> A_RATIO = new Parser<>("1 to 1024, or as 4:1", Keys::ratio);

  static final Key<Long> SEED = SCHEMA.key("seed", whole(Long.MIN_VALUE, Long.MAX_VALUE));

  static final Key<String> PRESET = SCHEMA.key("cluster.preset", oneOf(Presets.NAMES));
  static final Key<String> CLUSTER_FILE = SCHEMA.key("cluster.file", Values.text("a file"));
  static final Key<ClusterFormat> CLUSTER_FORMAT =
      SCHEMA.key("cluster.format", choice(ClusterFormat.class));
  static final Key<String> NAME = SCHEMA.key("cluster.name", A_NAME);
  static final Key<Integer> GPUS = SCHEMA.key("cluster.gpus", integer(1, MOST_GPUS));
  static final Key<Integer> MAX_GPUS = SCHEMA.key("cluster.max-gpus", integer(1, MOST_GPUS));
  static final Key<TopologyReader.Form> TOPOLOGY =
      SCHEMA.key("cluster.topology", choice(TopologyReader.Form.class));
  static final Key<Optional<List<Integer>>> SHAPE =
      SCHEMA.key("cluster.shape", orWord(AUTO, A_SHAPE));
  static final Key<Boolean> TWISTED = SCHEMA.key("cluster.twisted", onOrOff());
  static final Key<Optional<Integer>> GLOBAL_LINKS =
      SCHEMA.key("cluster.global-links", orWord(AUTO, integer(1, 64)));
  static final Key<Integer> OCS_PORTS = SCHEMA.key("cluster.ocs.ports", integer(2, 4096));
  static final Key<Time> OCS_RECONFIGURATION =
      SCHEMA.key("cluster.ocs.reconfiguration", time("0", "1h"));
  static final Key<Time> OCS_LINK_UP = SCHEMA.key("cluster.ocs.link-up", time("0", "1h"));
  static final Key<Optional<Double>> GPU_TFLOPS =
      SCHEMA.key("cluster.gpu-tflops", orWord(AUTO, number(0.001, 1e9)));
  static final Key<Integer> GPUS_PER_NODE = SCHEMA.key("cluster.gpus-per-node", integer(1, 256));
  static final Key<Optional<Integer>> RAILS =
      SCHEMA.key("cluster.rails", orWord(AUTO, integer(1, 256)));
  static final Key<List<GpuModel>> GPU_MODELS =
      SCHEMA.key("cluster.gpu-models", listOf(choice(GpuModel.class), 8));
  static final Key<Optional<Integer>> NODES_PER_RACK =
      SCHEMA.key("cluster.nodes-per-rack", orWord(AUTO, integer(1, 4096)));
  static final Key<Optional<Integer>> TIERS =
      SCHEMA.key("cluster.tiers", orWord(AUTO, integer(1, ClosShape.MAX_TIERS)));
  static final Key<Optional<Integer>> RADIX =
      SCHEMA.key("cluster.radix", orWord(AUTO, integer(2, ClosShape.MAX_RADIX)));
  static final Key<Double> OVERSUBSCRIPTION = SCHEMA.key("cluster.oversubscription", A_RATIO);
  static final Key<Integer> PLANES = SCHEMA.key("cluster.planes", integer(0, 32));
  static final Key<Optional<Integer>> POD_GPUS =
      SCHEMA.key("cluster.pod-gpus", orWord(AUTO, integer(1, MOST_GPUS)));
  static final Key<Integer> LEAF_GPUS = SCHEMA.key("cluster.leaf-gpus", integer(1, 2048));
  static final Key<Double> POD_OVERSUBSCRIPTION =
      SCHEMA.key("cluster.pod-oversubscription", A_RATIO);
  static final Key<Integer> SITES = SCHEMA.key("cluster.sites.count", integer(1, 64));
  static final Key<String> SITE_PRESET =
      SCHEMA.key(
          "cluster.sites.preset",
          oneOf(Presets.NAMES.stream().filter(name -> !name.equals(Presets.SITES)).toList()));
  static final Key<Double> SITE_KM = SCHEMA.key("cluster.sites.distance-km", number(0, 20_000));
  static final Key<Integer> SITE_LINKS = SCHEMA.key("cluster.sites.links", integer(1, 2048));
  static final Key<Optional<Integer>> NODES_PER_STORAGE =
      SCHEMA.key("cluster.front-end.nodes-per-storage", orWord("off", integer(1, MOST_GPUS)));
  static final Key<Integer> FRONT_END_RADIX =
      SCHEMA.key("cluster.front-end.radix", integer(64, ClosShape.MAX_RADIX));
  static final Key<Bandwidth> FRONT_END_SPEED =
      SCHEMA.key("cluster.front-end.link-speed", bandwidth("100Mbps", "100Tbps"));
  static final Key<Cabling> MEDIUM = SCHEMA.key("cluster.medium", choice(Cabling.class));
  static final Key<Time> FIBRE_LATENCY = SCHEMA.key("cluster.fibre-latency", time("0", "1ms"));
  static final Key<Bandwidth> LINK_SPEED =
      SCHEMA.key("cluster.link-speed", bandwidth("100Mbps", "100Tbps"));
  static final Key<Time> LINK_LATENCY = SCHEMA.key("cluster.link-latency", time("1ns", "100ms"));
  static final Key<Time> SWITCH_LATENCY = SCHEMA.key("cluster.switch-latency", time("0", "100ms"));
  static final Key<Time> NIC_LATENCY = SCHEMA.key("cluster.nic-latency", time("0", "100ms"));
  static final Key<Time> LAUNCH_LATENCY = SCHEMA.key("cluster.launch-latency", time("0", "1s"));
  static final Key<FabricReader.Wiring> NVLINK_WIRING =
      SCHEMA.key("cluster.nvlink.wiring", choice(FabricReader.Wiring.class));
  static final Key<List<Graphs.Pair>> NVLINK_PAIRS =
      SCHEMA.key(
          "cluster.nvlink.pairs",
          listOf(new Parser<>("pairs of GPUs", FabricReader::parsePair), 8192));
  static final Key<Optional<Integer>> BOARD_GPUS =
      SCHEMA.key("cluster.nvlink.board-gpus", orWord("all", integer(1, 256)));
  static final Key<Integer> NVLINK_SPINES = SCHEMA.key("cluster.nvlink.spines", integer(0, 64));
  static final Key<Cabling> NVLINK_MEDIUM =
      SCHEMA.key("cluster.nvlink.medium", choice(Cabling.class));
  static final Key<List<Integer>> NVLINK_LINKS =
      SCHEMA.key("cluster.nvlink.links", listOf(integer(1, 64), 32));
  static final Key<Bandwidth> NVLINK_SPEED =
      SCHEMA.key("cluster.nvlink.link-speed", bandwidth("100Mbps", "100Tbps"));
  static final Key<Double> NVLINK_EFFICIENCY =
      SCHEMA.key("cluster.nvlink.efficiency", number(0.01, 1));
  static final Key<Time> NVLINK_LATENCY =
      SCHEMA.key("cluster.nvlink.latency", time("1ns", "100ms"));
  static final Key<Bytes> NVLINK_BUFFER = SCHEMA.key("cluster.nvlink.buffer", size("1KiB", "1GiB"));
  static final Key<Bandwidth> PCIE_SPEED =
      SCHEMA.key("cluster.pcie-speed", bandwidth("100Mbps", "100Tbps"));
  static final EnergyKeys ENERGY = new EnergyKeys(SCHEMA);

  static final Key<FlowControlMode> FLOW_CONTROL =
      SCHEMA.key("network.flow-control", choice(FlowControlMode.class));
  static final Key<RoutingMode> ROUTING = SCHEMA.key("network.routing", choice(RoutingMode.class));
  static final Key<Boolean> DATELINES = SCHEMA.key("network.datelines", onOrOff());
  static final Key<String> HASH_SALT =
      SCHEMA.key("network.hash-salt", oneOf(List.of("per-switch", "shared")));
  static final Key<Integer> QUEUE_PAIRS = SCHEMA.key("network.queue-pairs", integer(1, 128));
  static final Key<Integer> CLASSES = SCHEMA.key("network.classes", integer(1, 8));
  static final Key<CongestionSpec.Scheme> CONGESTION_CONTROL =
      SCHEMA.key(
          "network.congestion-control",
          Extensions.orConstant(
              Extensions.Kind.CONGESTION_CONTROL, CongestionSpec.Scheme.EXTENSION));
  static final Key<Optional<Bytes>> CHUNK =
      SCHEMA.key("network.chunk", orWord(AUTO, size("64", "64MiB")));
  static final Key<Optional<Bytes>> NVLINK_CHUNK =
      SCHEMA.key("network.nvlink-chunk", orWord(AUTO, size("64", "64MiB")));
  static final Key<Bytes> MTU = SCHEMA.key("network.mtu", size("256", "64KiB"));
  static final Key<Bytes> HEADER = SCHEMA.key("network.header", size("0", "1KiB"));
  static final Key<Bytes> BUFFER = SCHEMA.key("network.buffer", size("1KiB", "64GiB"));
  static final Key<Optional<Bytes>> XOFF =
      SCHEMA.key("network.pfc.xoff", orWord(AUTO, size("1KiB", "64GiB")));
  static final Key<Optional<Bytes>> XON =
      SCHEMA.key("network.pfc.xon", orWord(AUTO, size("1", "64GiB")));

  static final Key<Optional<Time>> PFC_WATCHDOG =
      SCHEMA.key(
          "network.pfc.watchdog",
          orWord(
              "off",
              new Parser<>(
                  "on, or 1us to 1h",
                  time("1us", "1h")
                      .compose(text -> text.matches("(?i)on|true") ? "100ms" : text))));
  static final Key<Optional<Bytes>> SHARED_BUFFER =
      SCHEMA.key("network.shared-buffer", orWord("off", size("16KiB", "1TiB")));
  static final Key<Double> ALPHA = SCHEMA.key("network.shared-buffer-alpha", number(0.001, 64));
  static final Key<Optional<Bytes>> ECN_MIN =
      SCHEMA.key("network.ecn.min", orWord(AUTO, size("0", "64GiB")));
  static final Key<Optional<Bytes>> ECN_MAX =
      SCHEMA.key("network.ecn.max", orWord(AUTO, size("1KiB", "64GiB")));
  static final Key<Double> ECN_PROBABILITY = SCHEMA.key("network.ecn.probability", number(1e-6, 1));
  static final Key<Double> DCQCN_GAIN = SCHEMA.key("network.dcqcn.gain", number(1e-6, 1));
  static final Key<Time> DCQCN_DECREASE =
      SCHEMA.key("network.dcqcn.decrease-interval", time("100ns", "1s"));
  static final Key<Time> DCQCN_INCREASE =
      SCHEMA.key("network.dcqcn.increase-interval", time("1us", "1s"));
  static final Key<Bandwidth> DCQCN_STEP =
      SCHEMA.key("network.dcqcn.additive-step", bandwidth("1Mbps", "100Tbps"));
  static final Key<Bandwidth> DCQCN_HYPER_STEP =
      SCHEMA.key("network.dcqcn.hyper-step", bandwidth("1Mbps", "100Tbps"));
  static final Key<Double> HPCC_UTILISATION =
      SCHEMA.key("network.hpcc.utilisation", number(0.1, 0.999));
  static final Key<Time> SWIFT_DELAY =
      SCHEMA.key("network.swift.target-delay", time("100ns", "1s"));

  static final Key<Integer> SLOTS = SCHEMA.key("network.aggregation.slots", integer(1, 1 << 20));
  static final Key<Bytes> SLOT_SIZE =
      SCHEMA.key("network.aggregation.slot-size", size("64", "16MiB"));
  static final Key<Time> AGGREGATION_LATENCY =
      SCHEMA.key("network.aggregation.latency", time("0", "1ms"));

  static final Key<Optional<NcclSpec.Generation>> GENERATION =
      SCHEMA.key("nccl.generation", orWord("none", choice(NcclSpec.Generation.class)));
  static final Key<Integer> NCCL_CHANNELS = SCHEMA.key("nccl.channels", integer(1, 64));
  static final Map<Protocol, Key<Time>> STEP_LATENCY = byProtocol("latency", time("0", "1ms"));
  static final Map<Protocol, Key<Bandwidth>> CHANNEL_SPEED =
      byProtocol("channel-speed", bandwidth("100Mbps", "100Tbps"));
  static final Key<Time> SIMPLE_SETUP = SCHEMA.key("nccl.simple.setup", time("0", "1ms"));
  static final Key<Optional<Bandwidth>> NVLS_SPEED =
      SCHEMA.key("nccl.nvls.speed", orWord("off", bandwidth("100Mbps", "100Tbps")));
  static final Key<Integer> NVLS_CHANNELS = SCHEMA.key("nccl.nvls.channels", integer(1, 64));
  static final Key<Time> P2P_LATENCY = SCHEMA.key("nccl.p2p.latency", time("0", "1ms"));
  static final Key<Time> P2P_PEER_SETUP = SCHEMA.key("nccl.p2p.peer-setup", time("0", "1ms"));
  static final Key<Double> P2P_EFFICIENCY = SCHEMA.key("nccl.p2p.efficiency", number(0.05, 1));
  static final Key<Time> PROXY_LATENCY = SCHEMA.key("nccl.proxy-latency", time("0", "1ms"));
  static final Key<Bandwidth> PROXY_LL_SPEED =
      SCHEMA.key("nccl.proxy-ll-speed", bandwidth("100Mbps", "100Tbps"));
  static final Key<Double> NIC_EFFICIENCY = SCHEMA.key("nccl.nic-efficiency", number(0.05, 1));

  // NCCL's own variables. Keys ignore case and take _ for -, so NCCL_ALGO is this first one.
  static final Key<NcclList<AlgorithmName>> NCCL_ALGO =
      SCHEMA.key("nccl-algo", new Parser<>("a list of NCCL's algorithms", NcclList::ofAlgorithms));
  static final Key<NcclList<Protocol>> NCCL_PROTO =
      SCHEMA.key("nccl-proto", new Parser<>("a list of NCCL's protocols", NcclList::ofProtocols));
  static final Key<Integer> NCCL_NVLS_ENABLE = SCHEMA.key("nccl-nvls-enable", integer(0, 2));
  static final Key<Integer> NCCL_COLLNET_ENABLE = SCHEMA.key("nccl-collnet-enable", integer(0, 1));
  static final Key<Integer> NCCL_PXN_DISABLE = SCHEMA.key("nccl-pxn-disable", integer(0, 1));
  static final Key<Integer> NCCL_QPS = SCHEMA.key("nccl-ib-qps-per-connection", integer(1, 128));

  static final Key<String> TYPE =
      SCHEMA.key("workload.type", oneOf(List.of("collective", "flows", "trace", "training")));
  static final Key<Operation> OP = SCHEMA.key("workload.op", choice(Operation.class));
  static final Key<TrafficPattern> PATTERN =
      SCHEMA.key("workload.pattern", choice(TrafficPattern.class));
  static final Key<Bytes> SIZE = SCHEMA.key("workload.size", size("1", "1TiB"));
  static final Key<Optional<AlgorithmName>> ALGORITHM =
      SCHEMA.key(
          "workload.algorithm",
          orWord(AUTO, Extensions.orConstant(Extensions.Kind.COLLECTIVE, AlgorithmName.EXTENSION)));
  static final Key<Optional<Protocol>> PROTOCOL =
      SCHEMA.key("workload.protocol", orWord(AUTO, choice(Protocol.class)));
  static final Key<Double> DENSITY = SCHEMA.key("workload.density", number(1e-6, 1));
  static final Key<Double> OVERLAP = SCHEMA.key("workload.overlap", number(0, 1));
  static final Key<Optional<Integer>> CHANNELS =
      SCHEMA.key("workload.channels", orWord(AUTO, integer(1, 64)));
  static final Key<Optional<Long>> REPEAT =
      SCHEMA.key("workload.repeat", orWord("forever", whole(1, 1_000_000_000)));
  static final Key<Time> COMPUTE = SCHEMA.key("workload.compute", time("0", "1h"));
  static final Key<String> THEN = SCHEMA.key("workload.then", Values.text("a list of blocks"));
  static final Key<String> FILE = SCHEMA.key("workload.file", Values.text("a file"));
  static final Key<String> FORMAT =
      SCHEMA.key(
          "workload.format", oneOf(List.of("htsim", "hpcc", "csv", "chakra", "aicb", "goal")));
  static final Key<Integer> RANKS = SCHEMA.key("workload.ranks", integer(1, MOST_GPUS));

  static final Key<String> DISTRIBUTION =
      SCHEMA.key("workload.distribution", Values.text("a file"));
  static final Key<Double> LOAD = SCHEMA.key("workload.load", number(1e-6, 1));
  static final Key<Time> DURATION = SCHEMA.key("workload.duration", time("1ns", "1d"));
  static final TrainingKeys TRAINING = new TrainingKeys(SCHEMA);
  static final CampaignKeys CAMPAIGN = new CampaignKeys(SCHEMA);

  static final Key<String> JOBS = SCHEMA.key("jobs", Values.text("a list of blocks"));
  static final Key<String> ONLY_JOB = SCHEMA.key("only-job", Values.text("a job's name"));
  static final Key<String> FAULTS = SCHEMA.key("faults", Values.text("a list of blocks"));
  static final Key<Time> DETECTION = SCHEMA.key("recovery.detection", time("0", "1min"));
  static final Key<Time> CONVERGENCE = SCHEMA.key("recovery.convergence", time("0", "1h"));
  static final Key<RecoverySpec.LocalRepair> LOCAL_REPAIR =
      SCHEMA.key("recovery.local-repair", choice(RecoverySpec.LocalRepair.class));
  static final Key<Optional<RecoverySpec.Retransmission>> RETRANSMISSION =
      SCHEMA.key(
          "recovery.retransmission", orWord(AUTO, choice(RecoverySpec.Retransmission.class)));
  static final Key<Time> TIMEOUT = SCHEMA.key("recovery.timeout", time("1us", "1h"));
  static final Key<Integer> RETRIES = SCHEMA.key("recovery.retries", integer(0, 1000));
  static final Key<Boolean> NIC_BYPASS = SCHEMA.key("recovery.nic-bypass", onOrOff());
  static final Key<RecoverySpec.Policy> POLICY =
      SCHEMA.key("recovery.policy", choice(RecoverySpec.Policy.class));
  static final Key<Optional<Integer>> SPARES =
      SCHEMA.key("recovery.spares", orWord(AUTO, integer(0, MOST_GPUS)));
  static final Key<Time> WATCHDOG = SCHEMA.key("recovery.watchdog", time("1ms", "6h"));
  static final Key<Time> RESTART = SCHEMA.key("recovery.restart", time("0", "6h"));

  static final Key<Optional<Long>> WHOLE_HOPS =
      SCHEMA.key("engine.whole-hops", orWord(AUTO, whole(0, Long.MAX_VALUE)));
  static final Key<Boolean> SHORTCUTS = SCHEMA.key("engine.shortcuts", onOrOff());
  static final Key<Double> PACE = SCHEMA.key("engine.pace", number(0, 1e9));
  static final Key<Optional<Time>> STOP_AT =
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
