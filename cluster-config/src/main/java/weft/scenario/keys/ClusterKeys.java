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

import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weft.catalogue.Cabling;
import weft.catalogue.GpuModel;
import weft.catalogue.Presets;
import weft.formats.cluster.ClusterFormat;
import weft.formats.cluster.HostLayout;
import weft.formats.state.StateFormat;
import weft.input.BadValueException;
import weft.input.Words;
import weft.settings.Key;
import weft.settings.Parser;
import weft.settings.Schema;
import weft.settings.Values;
import weft.topology.ClosShape;
import weft.topology.DomainWirings;
import weft.topology.Lattice;
import weft.units.Bandwidth;
import weft.units.Bytes;
import weft.units.Time;

/** The keys of the {@code cluster} block, with their ranges. */
public final class ClusterKeys {
  public static final Schema SCHEMA = new Schema();
  private static final String AUTO = "auto";

  private static final int LONGEST_SIDE = 1024;
  private static final Pattern PAIR =
      Pattern.compile("(?i)\\s*(\\d{1,3})\\s*-\\s*(\\d{1,3})\\s*(?:x\\s*([1-9]\\d?)\\s*)?");

  public static final int MOST_GPUS = 1 << 20;
  public static final Parser<String> A_NAME =
      new Parser<>("a name of up to 40 characters", ClusterKeys::name);
  public static final Parser<List<Integer>> A_SHAPE =
      new Parser<>("sides, such as [4, 4, 8]", ClusterKeys::parseShape);
  private static final Parser<Double> A_RATIO =
      new Parser<>("1 to 1024, or as 4:1", ClusterKeys::ratio);

  public static final Key<String> PRESET = SCHEMA.key("cluster.preset", oneOf(Presets.NAMES));
  public static final Key<String> CLUSTER_FILE = SCHEMA.key("cluster.file", Values.text("a file"));
  public static final Key<ClusterFormat> CLUSTER_FORMAT =
      SCHEMA.key("cluster.format", choice(ClusterFormat.class));
  public static final Key<HostLayout> HOSTS = SCHEMA.key("cluster.hosts", choice(HostLayout.class));
  public static final Key<String> DOMAINS_FILE =
      SCHEMA.key("cluster.domains.file", Values.text("a file of Slurm's blocks"));
  public static final Key<String> DOMAINS_PATTERN =
      SCHEMA.key("cluster.domains.pattern", Values.text("a pattern of host names, such as %-c*"));
  public static final Key<String> STATE_FILE =
      SCHEMA.key("cluster.state.file", Values.text("a file"));
  public static final Key<StateFormat> STATE_FORMAT =
      SCHEMA.key("cluster.state.format", choice(StateFormat.class));
  public static final Key<Optional<Boolean>> LINK_RETRY =
      SCHEMA.key("cluster.state.link-retry", orWord(AUTO, onOrOff()));
  public static final Key<String> NAME = SCHEMA.key("cluster.name", A_NAME);
  public static final Key<Integer> GPUS = SCHEMA.key("cluster.gpus", integer(1, MOST_GPUS));
  public static final Key<Integer> MAX_GPUS = SCHEMA.key("cluster.max-gpus", integer(1, MOST_GPUS));
  public static final Key<TopologyForm> TOPOLOGY =
      SCHEMA.key("cluster.topology", choice(TopologyForm.class));
  public static final Key<Optional<List<Integer>>> SHAPE =
      SCHEMA.key("cluster.shape", orWord(AUTO, A_SHAPE));
  public static final Key<Boolean> TWISTED = SCHEMA.key("cluster.twisted", onOrOff());
  public static final Key<Optional<Integer>> GLOBAL_LINKS =
      SCHEMA.key("cluster.global-links", orWord(AUTO, integer(1, 64)));
  public static final Key<TopTier> TOP_TIER = SCHEMA.key("cluster.top-tier", choice(TopTier.class));
  public static final Key<Integer> OCS_PORTS = SCHEMA.key("cluster.ocs.ports", integer(2, 4096));
  public static final Key<Time> OCS_RECONFIGURATION =
      SCHEMA.key("cluster.ocs.reconfiguration", time("0", "1h"));
  public static final Key<Time> OCS_LINK_UP = SCHEMA.key("cluster.ocs.link-up", time("0", "1h"));
  public static final Key<Optional<Double>> GPU_TFLOPS =
      SCHEMA.key("cluster.gpu-tflops", orWord(AUTO, number(0.001, 1e9)));
  public static final Key<Integer> GPUS_PER_NODE =
      SCHEMA.key("cluster.gpus-per-node", integer(1, 256));
  public static final Key<Optional<Integer>> SEGMENT =
      SCHEMA.key("cluster.segment", orWord("all", integer(1, 256)));
  public static final Key<Optional<Integer>> NICS_PER_NODE =
      SCHEMA.key("cluster.nics-per-node", orWord(AUTO, integer(1, 256)));
  public static final Key<Optional<Integer>> RAILS =
      SCHEMA.key("cluster.rails", orWord(AUTO, integer(1, 256)));
  public static final Key<List<String>> GPU_MODELS =
      SCHEMA.key("cluster.gpu-models", listOf(Values.oneOf(GpuModel.NAMES), 8));
  public static final Key<String> GPU_NAME = SCHEMA.key("cluster.gpu-name", A_NAME);
  public static final Key<Double> GPU_FP8_TFLOPS =
      SCHEMA.key("cluster.gpu-fp8-tflops", number(0, 1e9));
  public static final Key<Double> GPU_FP4_TFLOPS =
      SCHEMA.key("cluster.gpu-fp4-tflops", number(0, 1e9));
  public static final Key<Bytes> GPU_MEMORY =
      SCHEMA.key("cluster.gpu-memory", Values.size("1MiB", "16TiB"));
  public static final Key<Bandwidth> GPU_MEMORY_SPEED =
      SCHEMA.key("cluster.gpu-memory-speed", Values.bandwidth("1GB/s", "1000TB/s"));
  public static final Key<Integer> GPU_PROCESSORS =
      SCHEMA.key("cluster.gpu-processors", integer(0, 4096));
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
  public static final Map<String, Key<Optional<Cabling>>> MEDIA =
      Maps.toMap(
          List.of("gpu-leaf", "leaf-spine", "spine-core", "core-core"),
          tier -> SCHEMA.key("cluster.media." + tier, orWord(AUTO, choice(Cabling.class))));
  public static final Key<Integer> BREAKOUT = SCHEMA.key("cluster.optics.breakout", integer(1, 16));
  public static final Key<Boolean> TWIN_PORT = SCHEMA.key("cluster.optics.twin-port", onOrOff());
  public static final Key<Double> DOUBLING_PRICE =
      SCHEMA.key("cluster.optics.doubling-price", number(1, 4));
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
  public static final Key<NvLinkWiring> NVLINK_WIRING =
      SCHEMA.key("cluster.nvlink.wiring", choice(NvLinkWiring.class));
  public static final Key<List<DomainWirings.Pair>> NVLINK_PAIRS =
      SCHEMA.key(
          "cluster.nvlink.pairs",
          listOf(new Parser<>("pairs of GPUs", ClusterKeys::parsePair), 8192));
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

  /** The shares of a GPU's peak rates that matrix products, attention and other kernels reach. */
  public static final Schema EFFICIENCY_SCHEMA = new Schema();

  public static final Key<Double> HOST_SLOWDOWN =
      SCHEMA.key("cluster.host-slowdown", number(0.01, 100));
  public static final Key<Double> MATMUL_EFFICIENCY = efficiency("matmul");
  public static final Key<Double> NARROW_EFFICIENCY = efficiency("narrow-matmul");
  public static final Key<Double> SORTING_EFFICIENCY = efficiency("sorting");
  public static final Key<Time> EXPERT_LAUNCH =
      EFFICIENCY_SCHEMA.key("cluster.expert-launch", time("0", "1s"));
  public static final Key<Time> LAYER_LAUNCH =
      EFFICIENCY_SCHEMA.key("cluster.layer-launch", time("0", "1s"));
  public static final Key<Double> ATTENTION_EFFICIENCY = efficiency("attention");
  public static final Key<Double> ELEMENTWISE_EFFICIENCY = efficiency("elementwise");
  public static final Key<Double> TUNED_ATTENTION_EFFICIENCY = efficiency("tuned-attention");
  public static final Key<Double> FUSED_EFFICIENCY = efficiency("fused");

  /** The values of {@code cluster.topology}. */
  public enum TopologyForm {
    CLOS,
    RAIL_ONLY,
    MESH,
    TORUS,
    DRAGONFLY,
    CUBES
  }

  /** The values of {@code cluster.top-tier}. */
  public enum TopTier {
    PACKET,
    OCS
  }

  /** The values of {@code cluster.nvlink.wiring}. */
  public enum NvLinkWiring {
    SWITCHED,
    FULL_MESH,
    LISTED
  }

  private ClusterKeys() {}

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

  /** A shape as it is written: one to three sides, in a list or with an x between them. */
  private static List<Integer> parseShape(String text) {
    String list =
        text.strip().matches("\\d+(\\s*[xX\\u00d7]\\s*\\d+)*")
            ? "[" + text.replaceAll("[xX\\u00d7]", ",") + "]"
            : text;
    List<Integer> sides =
        Values.listOf(Values.integer(1, LONGEST_SIDE), Lattice.DIMENSIONS).apply(list);
    if (sides.isEmpty()) {
      throw new BadValueException("the list is empty; write it like [4, 4, 8]");
    }
    return Stream.concat(sides.stream(), Stream.of(1, 1)).limit(Lattice.DIMENSIONS).toList();
  }

  /** Reads {@code 0-1}, or {@code 0-1x2} for two links. */
  private static DomainWirings.Pair parsePair(String text) {
    Matcher pair = PAIR.matcher(text);
    if (!pair.matches()) {
      throw new BadValueException(
          Words.quote(text) + " is not a pair of GPUs, such as 0-1, or 0-1x2 for two links");
    }
    return new DomainWirings.Pair(
        Integer.parseInt(pair.group(1)),
        Integer.parseInt(pair.group(2)),
        Integer.parseInt(Objects.requireNonNullElse(pair.group(3), "1")));
  }

  private static Key<Double> efficiency(String kernel) {
    return EFFICIENCY_SCHEMA.key("cluster.efficiency." + kernel, number(0.01, 1));
  }
}
