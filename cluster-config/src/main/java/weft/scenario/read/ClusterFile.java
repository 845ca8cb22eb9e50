package weft.scenario.read;

import com.typesafe.config.Config;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import weft.catalogue.Presets;
import weft.fault.DeviceAliases;
import weft.fault.Fault;
import weft.formats.cluster.ClusterFormat;
import weft.formats.cluster.HostLayout;
import weft.formats.cluster.Netlist;
import weft.formats.cluster.NvLinkDomains;
import weft.formats.cluster.TopologyAssembler;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.settings.Hocon;
import weft.settings.Settings;
import weft.topology.LinkSpec;
import weft.topology.Topology;

/**
 * Reads {@code cluster.file}. Its settings override the preset's, and the scenario's override them.
 */
final class ClusterFile {
  private static final int MAX_MEBIBYTES = 128;
  private static final int USUAL_RADIX = 64;
  private static final String SAVED_NAME = "cluster.txt";
  private static final String SAVED_DOMAINS = "domains.txt";

  private final TextFile file;
  private final Netlist netlist;
  private final List<TextFile> saved = new ArrayList<>();

  /**
   * The cluster of a file.
   *
   * @param usual the speed of the usual GPU's link, and the shortest latency
   */
  record Built(Topology topology, LinkSpec usual, DeviceAliases aliases, List<Fault> faults) {}

  ClusterFile(Settings settings, ScenarioFolder folder, Consumer<String> warnings) {
    String name = settings.get(ClusterKeys.CLUSTER_FILE);
    if (!settings.isGiven(ClusterKeys.CLUSTER_FORMAT)
        && !name.toLowerCase(Locale.ROOT).endsWith(".topo")) {
      throw settings.refuse(
          ClusterKeys.CLUSTER_FILE,
          "the format of "
              + Words.quote(name)
              + " is not clear from its name; set cluster.format to htsim, hpcc, simai,"
              + " ibnetdiscover or slurm");
    }
    settings.addDefault(ClusterKeys.CLUSTER_FORMAT, Words.of(ClusterFormat.HTSIM));
    file = folder.openFor(settings, ClusterKeys.CLUSTER_FILE, MAX_MEBIBYTES);
    settings.saveAs(ClusterKeys.CLUSTER_FILE, SAVED_NAME);
    saved.add(new TextFile(SAVED_NAME, file.text()));
    settings.addDefault(ClusterKeys.HOSTS, Words.of(HostLayout.WHOLE));
    netlist =
        settings
            .get(ClusterKeys.CLUSTER_FORMAT)
            .read(file, settings.get(ClusterKeys.HOSTS), warnings);
    readDomains(settings, folder, warnings);
  }

  private void readDomains(Settings settings, ScenarioFolder folder, Consumer<String> warnings) {
    if (settings.isGiven(ClusterKeys.DOMAINS_FILE)
        && settings.isGiven(ClusterKeys.DOMAINS_PATTERN)) {
      throw settings.refuse(
          ClusterKeys.DOMAINS_PATTERN, "give either a file or a pattern, and not both");
    }
    if (settings.isGiven(ClusterKeys.DOMAINS_FILE)) {
      TextFile blocks = folder.openFor(settings, ClusterKeys.DOMAINS_FILE, MAX_MEBIBYTES);
      NvLinkDomains.byBlocks(netlist, blocks, warnings);
      settings.saveAs(ClusterKeys.DOMAINS_FILE, SAVED_DOMAINS);
      saved.add(new TextFile(SAVED_DOMAINS, blocks.text()));
    }
    try {
      settings
          .given(ClusterKeys.DOMAINS_PATTERN)
          .ifPresent(pattern -> NvLinkDomains.byPattern(netlist, pattern));
    } catch (BadValueException e) {
      throw settings.refuse(ClusterKeys.DOMAINS_PATTERN, String.valueOf(e.getMessage()));
    }
  }

  /** A dump shows hosts, and nothing of the NVLink between them. */
  private void requireKnownDomains(Settings settings, int width, Consumer<String> warnings) {
    if (settings.get(ClusterKeys.CLUSTER_FORMAT) != ClusterFormat.IBNETDISCOVER
        || netlist.hasDomains()
        || settings.isGiven(ClusterKeys.GPUS_PER_NODE)) {
      return;
    }
    String remedy =
        "say which hosts share one with cluster.domains.pattern, such as \"%-c*\", or with"
            + " cluster.domains.file";
    if (Presets.settings(settings.get(ClusterKeys.PRESET)).getInt(ClusterKeys.GPUS_PER_NODE.path())
        > Topology.LARGEST_SERVER_GPUS) {
      throw settings.refuse(
          ClusterKeys.PRESET,
          "its NVLink domains span hosts, and the file does not show them; " + remedy);
    }
    if (width == Topology.GPUS_PER_TRAY && !settings.isGiven(ClusterKeys.PRESET)) {
      warnings.accept(
          file.name()
              + ": each host of "
              + width
              + " GPUs is an NVLink domain by itself. If they are trays of NVL72 racks, "
              + remedy);
    }
  }

  String preset() {
    return netlist.preset();
  }

  Config defaults() {
    return Hocon.parse(netlist.defaults());
  }

  /** Its files, under the names that the saved scenario gives them. */
  List<TextFile> saved() {
    return saved;
  }

  Built build(Settings settings, Consumer<String> warnings) {
    int width = settings.get(ClusterKeys.GPUS_PER_NODE);
    requireKnownDomains(settings, width, warnings);
    TopologyAssembler assembly =
        TopologyReader.built(
            settings,
            () ->
                new TopologyAssembler(
                    netlist,
                    new TopologyAssembler.NodeShape(
                        width, FabricReader.nics(settings, width), settings.get(ClusterKeys.HOSTS)),
                    settings.get(ClusterKeys.CLUSTER_FORMAT) == ClusterFormat.SLURM
                        ? settings.get(ClusterKeys.OVERSUBSCRIPTION)
                        : 1,
                    () -> settings.get(ClusterKeys.RADIX).orElse(USUAL_RADIX),
                    warnings),
            ClusterKeys.GPUS_PER_NODE);
    settings.addDefault(ClusterKeys.GPUS, Integer.toString(assembly.gpus()));
    int gpus = settings.get(ClusterKeys.GPUS);
    if (gpus > assembly.gpus()) {
      throw settings.refuse(
          ClusterKeys.GPUS,
          "the file has only "
              + Words.count(assembly.gpus())
              + "; leave this key out for all of them");
    }
    boolean direct = assembly.isDirect();
    boolean presetFabric = assembly.hasNoLinks();
    assembly.keep(gpus);
    LinkSpec usual =
        assembly.usual(
            () -> settings.get(ClusterKeys.LINK_SPEED),
            () -> settings.get(ClusterKeys.LINK_LATENCY));
    Topology topology =
        presetFabric
            ? FabricReader.read(settings, gpus, width, false, warnings)
            : direct
                ? assembly.direct(usual)
                : TopologyReader.built(
                    settings,
                    () -> assembly.fabric(FabricReader.node(settings, width), usual),
                    ClusterKeys.GPUS);
    return new Built(topology, usual, assembly.aliases(topology), assembly.faults());
  }
}
