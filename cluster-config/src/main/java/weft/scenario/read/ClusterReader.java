package weft.scenario.read;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import weft.catalogue.GpuModel;
import weft.fault.DeviceAliases;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.scenario.spec.ClusterSpec;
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
    LinkSpec link =
        imported
            .map(ClusterFile.Built::usual)
            .orElseGet(
                () -> new LinkSpec(settings.get(Keys.LINK_SPEED), settings.get(Keys.LINK_LATENCY)));
    String preset = settings.get(Keys.PRESET);
    List<GpuModel> models = settings.get(Keys.GPU_MODELS);
    return new ClusterSpec(
        settings.isGiven(Keys.NAME)
            ? settings.get(Keys.NAME)
            : file.isPresent()
                ? Words.of(settings.get(Keys.CLUSTER_FORMAT)) + " file on " + preset
                : preset,
        topology,
        models,
        settings
            .get(Keys.GPU_TFLOPS)
            .orElse(models.stream().mapToDouble(GpuModel::tflops).average().orElse(0)),
        settings.get(Keys.NODES_PER_RACK).orElse(topology.nodesPerGroup().get(0)),
        link.speed(),
        link.latency(),
        settings.get(Keys.SWITCH_LATENCY),
        topology.isDirect() ? settings.get(Keys.SWITCH_LATENCY) : settings.get(Keys.NIC_LATENCY),
        settings.get(Keys.LAUNCH_LATENCY),
        settings.get(Keys.MEDIUM),
        topology.isDirect()
            ? Optional.of(direct(settings, topology, link))
            : topology.gpusPerNode() > 1
                ? Optional.of(nvlink(settings, topology))
                : Optional.empty(),
        outskirts(settings, topology, link.speed(), imported),
        Keys.ENERGY.powerW(settings),
        Keys.ENERGY.costUsd(settings),
        Keys.ENERGY.read(settings));
  }

  private static ClusterSpec.NvLink nvlink(Settings settings, Topology topology) {
    return new ClusterSpec.NvLink(
        linksPerGpu(topology),
        settings.get(Keys.NVLINK_SPEED),
        settings.get(Keys.NVLINK_EFFICIENCY),
        settings.get(Keys.NVLINK_LATENCY),
        topology.isRouted() ? settings.get(Keys.FIBRE_LATENCY) : new Time(0),
        settings.get(Keys.NVLINK_BUFFER),
        settings.get(Keys.PCIE_SPEED),
        settings.get(Keys.NVLINK_MEDIUM),
        !topology.isRouted() || settings.get(Keys.DATELINES));
  }

  /** With no fabric beside them, a direct network's links take the fabric's keys. */
  private static ClusterSpec.NvLink direct(Settings settings, Topology topology, LinkSpec link) {
    double mtuBytes = (double) settings.get(Keys.MTU).count();
    return new ClusterSpec.NvLink(
        linksPerGpu(topology),
        link.speed(),
        mtuBytes / (mtuBytes + settings.get(Keys.HEADER).count()),
        new Time(link.latency().ps() + settings.get(Keys.SWITCH_LATENCY).ps()),
        settings.get(Keys.FIBRE_LATENCY),
        settings.get(Keys.BUFFER),
        link.speed(),
        settings.get(Keys.MEDIUM),
        settings.get(Keys.DATELINES));
  }

  private static int linksPerGpu(Topology topology) {
    return Math.max(
        1, topology.links(0).filter(link -> link.medium().isScaleUp()).mapToInt(Link::width).sum());
  }

  private static ClusterSpec.Outskirts outskirts(
      Settings settings,
      Topology topology,
      Bandwidth linkSpeed,
      Optional<ClusterFile.Built> imported) {
    Time none = new Time(0);
    boolean optical = topology.slice().isPresent();
    Optional<Topology> withFrontEnd =
        topology.isDirect() || imported.isPresent()
            ? Optional.empty()
            : settings
                .get(Keys.NODES_PER_STORAGE)
                .map(
                    nodes ->
                        new FrontEnd(
                            topology,
                            (topology.nodes() - 1) / nodes + 1,
                            settings.get(Keys.FRONT_END_RADIX) / 2 * 2));
    return new ClusterSpec.Outskirts(
        topology.count(DeviceKind.GATEWAY) > 0
            ? Time.ofMicros(MICROS_PER_KM * settings.get(Keys.SITE_KM))
            : none,
        optical ? settings.get(Keys.OCS_RECONFIGURATION) : none,
        optical ? settings.get(Keys.OCS_LINK_UP) : none,
        withFrontEnd,
        withFrontEnd.isPresent() ? settings.get(Keys.FRONT_END_SPEED) : linkSpeed,
        withFrontEnd.isPresent() ? settings.get(Keys.PCIE_SPEED) : linkSpeed,
        imported.map(built -> new DeviceAliases(built.names())).orElse(DeviceAliases.NONE),
        imported.map(ClusterFile.Built::faults).orElse(List.of()));
  }
}
