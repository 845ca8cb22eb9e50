package weft.scenario.read;

import com.google.common.math.IntMath;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.settings.Settings;
import weft.topology.ClosShape;
import weft.topology.DeviceKind;
import weft.topology.DomainWirings;
import weft.topology.FabricLayout;
import weft.topology.Graph;
import weft.topology.OpticalClos;
import weft.topology.RailClos;
import weft.topology.Topology;

/** Reads a cluster of nodes under a Clos. */
public final class FabricReader {
  private static final double MOST_PORTS = 5e7;

  private FabricReader() {}

  static Topology read(
      Settings settings, int gpus, int width, boolean railOnly, Consumer<String> warnings) {
    Graph node = node(settings, width);
    int nics = nics(settings, width);
    int rails = rails(settings, nics);
    int planes = settings.get(ClusterKeys.PLANES);
    if (planes == 0 && gpus > width) {
      throw new BadInputException(
          settings.placeOf(ClusterKeys.PLANES, ClusterKeys.GPUS, ClusterKeys.GPUS_PER_NODE),
          "with no fabric there is only one node, of " + width + " GPUs; set cluster.planes = 1");
    }
    if (railOnly && gpus % width != 0) {
      throw settings.refuse(
          ClusterKeys.GPUS,
          "a rail-only fabric needs every rail in every node; use a multiple of " + width);
    }
    int sites = settings.get(ClusterKeys.SITES);
    int siteGpus = Math.min(gpus, ((gpus - 1) / width / sites + 1) * width);
    FabricLayout layout =
        new FabricLayout(
            gpus,
            planes,
            railOnly ? rails : 1,
            width / nics,
            siteGpus,
            sites > 1 ? settings.get(ClusterKeys.SITE_LINKS) : 0);
    boolean optical = settings.get(ClusterKeys.TOP_TIER) == ClusterKeys.TopTier.OCS;
    if (optical) {
      if (layout.copies() != 1) {
        throw settings.refuse(
            ClusterKeys.TOP_TIER,
            "optical switches join the pods of one Clos; use one plane at one site, and no"
                + " rail-only fabric");
      }
      settings.addDefault(ClusterKeys.TIERS, "3");
    }
    ClosShape shape =
        TopologyReader.built(
            settings,
            () ->
                shape(
                    settings,
                    IntMath.divide(siteGpus, width / nics, RoundingMode.UP) / layout.railCopies(),
                    nics / layout.railCopies(),
                    rails / layout.railCopies(),
                    railOnly),
            ClusterKeys.RADIX,
            ClusterKeys.TIERS,
            ClusterKeys.OVERSUBSCRIPTION,
            ClusterKeys.POD_GPUS,
            ClusterKeys.GPUS);
    if (shape.ports() * planes * layout.railCopies() * sites > MOST_PORTS) {
      throw settings.refuse(
          ClusterKeys.PLANES,
          "the fabric would have over the limit of 50 million ports; use fewer planes or GPUs");
    }
    Topology topology =
        TopologyReader.built(settings, () -> new RailClos(shape, layout, node), ClusterKeys.GPUS);
    check(settings, topology, warnings);
    return optical
        ? TopologyReader.built(
            settings,
            () -> new OpticalClos(topology, shape, settings.get(ClusterKeys.OCS_PORTS)),
            ClusterKeys.TOP_TIER)
        : topology;
  }

  private static void check(Settings settings, Topology topology, Consumer<String> warnings) {
    if (topology.devices() > Topology.MOST_DEVICES) {
      throw settings.refuse(
          ClusterKeys.GPUS,
          "with their switches these are over the limit of "
              + Words.count(Topology.MOST_DEVICES)
              + " devices; use fewer GPUs or NVSwitches");
    }
    if (topology.count(DeviceKind.GATEWAY) > 0
        && topology.ports(topology.first(DeviceKind.GATEWAY)) > ClosShape.MAX_RADIX) {
      throw settings.refuse(
          ClusterKeys.SITE_LINKS,
          "a gateway would have over the limit of "
              + Words.count(ClosShape.MAX_RADIX)
              + " ports; use fewer links, or smaller sites");
    }
    if (Math.abs(topology.oversubscription() - settings.get(ClusterKeys.OVERSUBSCRIPTION)) > 1e-6) {
      warnings.accept(
          String.format(
              Locale.ROOT,
              "%s: whole uplinks make the oversubscription %.2f",
              settings.placeOf(ClusterKeys.OVERSUBSCRIPTION),
              topology.oversubscription()));
    }
  }

  /** The NICs of a node of {@code width} GPUs. */
  static int nics(Settings settings, int width) {
    int nics = settings.get(ClusterKeys.NICS_PER_NODE).orElse(width);
    if (width % nics != 0) {
      throw settings.refuse(
          ClusterKeys.NICS_PER_NODE,
          "it must divide the "
              + width
              + " GPUs of a node"
              + (nics > width ? "; for several ports to a GPU, set cluster.planes" : ""));
    }
    return nics;
  }

  static Graph node(Settings settings, int width) {
    if (width == 1) {
      return DomainWirings.switched(1, List.of());
    }
    return TopologyReader.built(
        settings,
        () ->
            switch (settings.get(ClusterKeys.NVLINK_WIRING)) {
              case FULL_MESH -> DomainWirings.fullMesh(width);
              case LISTED -> DomainWirings.listed(width, settings.get(ClusterKeys.NVLINK_PAIRS));
              case SWITCHED -> switched(settings, width);
            },
        ClusterKeys.NVLINK_PAIRS,
        ClusterKeys.NVLINK_SPINES,
        ClusterKeys.BOARD_GPUS,
        ClusterKeys.GPUS_PER_NODE);
  }

  private static Graph switched(Settings settings, int width) {
    List<Integer> links = settings.get(ClusterKeys.NVLINK_LINKS);
    if (links.isEmpty()) {
      throw settings.refuse(
          ClusterKeys.GPUS_PER_NODE,
          "the GPUs of a node need NVSwitches; set cluster.nvlink.links, such as [4, 4, 5, 5]");
    }
    return settings
        .get(ClusterKeys.BOARD_GPUS)
        .filter(board -> board < width)
        .map(
            board ->
                DomainWirings.switched(
                    width, links, board, settings.get(ClusterKeys.NVLINK_SPINES)))
        .orElseGet(() -> DomainWirings.switched(width, links));
  }

  private static int rails(Settings settings, int width) {
    // A preset's rails need not suit nodes that the user has resized.
    if (!settings.isGiven(ClusterKeys.RAILS)
        && width % settings.get(ClusterKeys.RAILS).orElse(width) != 0) {
      settings.addDefault(ClusterKeys.RAILS, "auto");
    }
    int rails = settings.get(ClusterKeys.RAILS).orElse(width);
    if (width % rails != 0) {
      throw settings.refuse(
          ClusterKeys.RAILS, "the rails must divide the " + width + " NICs of a node");
    }
    return rails;
  }

  private static ClosShape shape(
      Settings settings, int gpus, int width, int rails, boolean railOnly) {
    double oversubscription = settings.get(ClusterKeys.OVERSUBSCRIPTION);
    if (settings.isGiven(ClusterKeys.TIERS) || settings.isGiven(ClusterKeys.RADIX)) {
      settings.addDefault(ClusterKeys.POD_GPUS, "auto");
    }
    Optional<Integer> podGpus = settings.get(ClusterKeys.POD_GPUS);
    if (podGpus.isPresent()) {
      return ClosShape.inPods(
          gpus,
          width,
          rails,
          new ClosShape.Pod(
              settings.get(ClusterKeys.LEAF_GPUS),
              oversubscription,
              podGpus.get(),
              settings.get(ClusterKeys.POD_OVERSUBSCRIPTION)));
    }
    Optional<Integer> radix = settings.get(ClusterKeys.RADIX);
    if (radix.orElse(2) % 2 != 0) {
      throw settings.refuse(
          ClusterKeys.RADIX, "half of a switch's ports face down, so the radix must be even");
    }
    Optional<Integer> tiers =
        settings
            .get(ClusterKeys.TIERS)
            .or(() -> Optional.of(1).filter(one -> railOnly && gpus <= radix.orElse(0)));
    return ClosShape.fit(gpus, width, rails, tiers, radix, oversubscription);
  }
}
