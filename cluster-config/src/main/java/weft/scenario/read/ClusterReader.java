package weft.scenario.read;

import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import weft.catalogue.Cabling;
import weft.catalogue.GpuModel;
import weft.fault.DeviceAliases;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.keys.NetworkKeys;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.FabricCables;
import weft.settings.Settings;
import weft.topology.DeviceKind;
import weft.topology.FrontEnd;
import weft.topology.Link;
import weft.topology.LinkSpec;
import weft.topology.Topology;
import weft.units.Bandwidth;
import weft.units.Time;

/** Reads the {@code cluster} block. */
final class ClusterReader {
  /** Light takes 5 us for a kilometre of fibre. */
  private static final double MICROS_PER_KM = 5;

  private ClusterReader() {}

  static ClusterSpec read(
      Settings settings, Optional<ClusterFile> file, Consumer<String> warnings) {
    Optional<ClusterFile.Built> imported = file.map(listed -> listed.build(settings, warnings));
    Topology topology =
        imported
            .map(ClusterFile.Built::topology)
            .orElseGet(() -> TopologyReader.read(settings, warnings));
    if (topology.nicPorts() > 0) {
      NetworkProfiles.addFixed(settings);
    }
    LinkSpec link =
        imported
            .map(ClusterFile.Built::usual)
            .orElseGet(
                () ->
                    new LinkSpec(
                        settings.get(ClusterKeys.LINK_SPEED),
                        settings.get(ClusterKeys.LINK_LATENCY)));
    String preset = settings.get(ClusterKeys.PRESET);
    List<GpuModel> models = GpuReader.read(settings);
    return new ClusterSpec(
        settings.isGiven(ClusterKeys.NAME)
            ? settings.get(ClusterKeys.NAME)
            : file.isPresent()
                ? Words.of(settings.get(ClusterKeys.CLUSTER_FORMAT)) + " file on " + preset
                : preset,
        topology,
        models,
        settings
            .get(ClusterKeys.GPU_TFLOPS)
            .orElse(models.stream().mapToDouble(GpuModel::tflops).average().orElse(0)),
        settings.get(ClusterKeys.NODES_PER_RACK).orElse(topology.nodesPerGroup().get(0)),
        link.speed(),
        link.latency(),
        settings.get(ClusterKeys.SWITCH_LATENCY),
        topology.isDirect()
            ? settings.get(ClusterKeys.SWITCH_LATENCY)
            : settings.get(ClusterKeys.NIC_LATENCY),
        settings.get(ClusterKeys.LAUNCH_LATENCY),
        cables(settings),
        topology.isDirect()
            ? Optional.of(direct(settings, topology, link))
            : topology.gpusPerNode() > 1
                ? Optional.of(nvlink(settings, topology))
                : Optional.empty(),
        wan(settings, topology),
        ocs(settings, topology),
        frontEnd(settings, topology, link.speed(), imported.isPresent()),
        imported
            .map(built -> new ClusterSpec.ImportSpec(built.aliases(), built.faults()))
            .orElse(new ClusterSpec.ImportSpec(DeviceAliases.NONE, List.of())),
        ClusterKeys.ENERGY.powerW(settings),
        ClusterKeys.ENERGY.costUsd(settings),
        ClusterKeys.ENERGY.read(settings));
  }

  private static FabricCables cables(Settings settings) {
    Cabling usual = settings.get(ClusterKeys.MEDIUM);
    return new FabricCables(
        usual,
        Map.copyOf(
            Maps.transformValues(
                ClusterKeys.MEDIA,
                key -> settings.given(key).flatMap(medium -> medium).orElse(usual))),
        settings.get(ClusterKeys.BREAKOUT),
        settings.get(ClusterKeys.TWIN_PORT),
        settings.get(ClusterKeys.DOUBLING_PRICE));
  }

  private static ClusterSpec.NvLink nvlink(Settings settings, Topology topology) {
    return new ClusterSpec.NvLink(
        linksPerGpu(topology),
        settings.get(ClusterKeys.NVLINK_SPEED),
        settings.get(ClusterKeys.NVLINK_EFFICIENCY),
        settings.get(ClusterKeys.NVLINK_LATENCY),
        topology.isRouted() ? settings.get(ClusterKeys.FIBRE_LATENCY) : new Time(0),
        settings.get(ClusterKeys.NVLINK_BUFFER),
        settings.get(ClusterKeys.PCIE_SPEED),
        settings.get(ClusterKeys.NVLINK_MEDIUM),
        !topology.isRouted() || settings.get(NetworkKeys.DATELINES));
  }

  /** A direct network has no fabric, so the fabric's link keys apply to its links. */
  private static ClusterSpec.NvLink direct(Settings settings, Topology topology, LinkSpec link) {
    double mtuBytes = (double) settings.get(NetworkKeys.MTU).count();
    return new ClusterSpec.NvLink(
        linksPerGpu(topology),
        link.speed(),
        mtuBytes / (mtuBytes + settings.get(NetworkKeys.HEADER).count()),
        new Time(link.latency().ps() + settings.get(ClusterKeys.SWITCH_LATENCY).ps()),
        settings.get(ClusterKeys.FIBRE_LATENCY),
        settings.get(NetworkKeys.BUFFER),
        link.speed(),
        settings.get(ClusterKeys.MEDIUM),
        settings.get(NetworkKeys.DATELINES));
  }

  private static int linksPerGpu(Topology topology) {
    return Math.max(
        1, topology.links(0).filter(link -> link.medium().isScaleUp()).mapToInt(Link::width).sum());
  }

  private static ClusterSpec.WanSpec wan(Settings settings, Topology topology) {
    return new ClusterSpec.WanSpec(
        topology.count(DeviceKind.GATEWAY) > 0
            ? Time.ofMicros(MICROS_PER_KM * settings.get(ClusterKeys.SITE_KM))
            : new Time(0));
  }

  private static ClusterSpec.OcsSpec ocs(Settings settings, Topology topology) {
    return topology.count(DeviceKind.OCS) > 0 || topology.slice().isPresent()
        ? new ClusterSpec.OcsSpec(
            settings.get(ClusterKeys.OCS_RECONFIGURATION), settings.get(ClusterKeys.OCS_LINK_UP))
        : new ClusterSpec.OcsSpec(new Time(0), new Time(0));
  }

  private static ClusterSpec.FrontEndSpec frontEnd(
      Settings settings, Topology topology, Bandwidth linkSpeed, boolean imported) {
    Optional<Integer> nodesPerStorage =
        topology.isDirect() || imported
            ? Optional.empty()
            : settings.get(ClusterKeys.NODES_PER_STORAGE);
    if (nodesPerStorage.isEmpty()) {
      return new ClusterSpec.FrontEndSpec(Optional.empty(), linkSpeed, linkSpeed);
    }
    Topology whole =
        new FrontEnd(
            topology,
            (topology.nodes() - 1) / nodesPerStorage.get() + 1,
            settings.get(ClusterKeys.FRONT_END_RADIX) / 2 * 2);
    return new ClusterSpec.FrontEndSpec(
        Optional.of(whole),
        settings.get(ClusterKeys.FRONT_END_SPEED),
        settings.get(ClusterKeys.PCIE_SPEED));
  }
}
