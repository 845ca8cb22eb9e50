package weft.scenario;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import weft.input.BadValueException;
import weft.input.Words;
import weft.settings.Key;
import weft.settings.Settings;
import weft.topology.ClosShape;
import weft.topology.RailClos;
import weft.topology.Topology;

/** Reads the {@code cluster} block, and checks that its shape can be built. */
final class ClusterReader {
  private ClusterReader() {}

  static ClusterSpec read(Settings settings, Consumer<String> warnings) {
    String preset = settings.get(Keys.PRESET);
    int gpus = settings.get(Keys.GPUS);
    int maxGpus = settings.get(Keys.MAX_GPUS);
    if (gpus > maxGpus) {
      throw settings.refuse(
          Keys.GPUS,
          preset
              + " has at most "
              + Words.count(maxGpus)
              + " GPUs; choose a larger preset or raise cluster.max-gpus");
    }
    int gpusPerNode = settings.get(Keys.GPUS_PER_NODE);
    List<Integer> widths = gpusPerNode > 1 ? settings.get(Keys.NVLINK_LINKS) : List.of();
    if (gpusPerNode > 1 && widths.isEmpty()) {
      throw settings.refuse(
          Keys.GPUS_PER_NODE,
          "the GPUs of a node need NVSwitches; set cluster.nvlink.links, such as [4, 4, 5, 5]");
    }
    Topology topology = new RailClos(shape(settings, gpus, gpusPerNode), widths);
    if (topology.devices() > Topology.MOST_DEVICES) {
      throw settings.refuse(
          Keys.GPUS,
          "with their switches these are over the limit of "
              + Words.count(Topology.MOST_DEVICES)
              + " devices; use fewer GPUs or NVSwitches");
    }
    if (Math.abs(topology.oversubscription() - settings.get(Keys.OVERSUBSCRIPTION)) > 1e-6) {
      warnings.accept(
          String.format(
              Locale.ROOT,
              "%s: whole uplinks make the oversubscription %.2f",
              settings.placeOf(Keys.OVERSUBSCRIPTION),
              topology.oversubscription()));
    }
    return new ClusterSpec(
        preset,
        topology,
        settings.get(Keys.GPU_MODELS),
        settings.get(Keys.NODES_PER_RACK).orElse(topology.nodesPerGroup().get(0)),
        settings.get(Keys.LINK_SPEED),
        settings.get(Keys.LINK_LATENCY),
        settings.get(Keys.SWITCH_LATENCY),
        settings.get(Keys.NIC_LATENCY),
        settings.get(Keys.LAUNCH_LATENCY),
        widths.isEmpty() ? Optional.empty() : Optional.of(nvlink(settings, widths)),
        bill(settings, Keys.POWER_W),
        bill(settings, Keys.COST_USD));
  }

  private static ClosShape shape(Settings settings, int gpus, int gpusPerNode) {
    Optional<Integer> radix = settings.get(Keys.RADIX);
    if (radix.orElse(2) % 2 != 0) {
      throw settings.refuse(
          Keys.RADIX, "half of a switch's ports face down, so the radix must be even");
    }
    Optional<Integer> tiers = settings.get(Keys.TIERS);
    double oversubscription = settings.get(Keys.OVERSUBSCRIPTION);
    // A preset's rails need not suit nodes that the user has resized.
    int rails =
        settings
            .get(Keys.RAILS)
            .filter(count -> settings.isGiven(Keys.RAILS) || gpusPerNode % count == 0)
            .orElse(gpusPerNode);
    if (gpusPerNode % rails != 0) {
      throw settings.refuse(
          Keys.RAILS, "the rails must divide the " + gpusPerNode + " GPUs of a node");
    }
    try {
      return ClosShape.fit(gpus, gpusPerNode, rails, tiers, radix, oversubscription);
    } catch (BadValueException e) {
      throw e.at(
          settings.placeOf(Keys.RADIX, Keys.TIERS, Keys.OVERSUBSCRIPTION, Keys.GPUS),
          "impossible shape");
    }
  }

  private static ClusterSpec.NvLink nvlink(Settings settings, List<Integer> widths) {
    return new ClusterSpec.NvLink(
        widths.stream().mapToInt(Integer::intValue).sum(),
        settings.get(Keys.NVLINK_SPEED),
        settings.get(Keys.NVLINK_EFFICIENCY),
        settings.get(Keys.NVLINK_LATENCY),
        settings.get(Keys.NVLINK_BUFFER),
        settings.get(Keys.PCIE_SPEED));
  }

  private static ClusterSpec.Bill bill(Settings settings, List<Key<Double>> keys) {
    List<Double> parts = keys.stream().map(settings::get).toList();
    return new ClusterSpec.Bill(parts.get(0), parts.get(1), parts.get(2), parts.get(3));
  }
}
