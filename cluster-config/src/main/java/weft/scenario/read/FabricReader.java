package weft.scenario.read;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.settings.Settings;
import weft.topology.ClosShape;
import weft.topology.DeviceKind;
import weft.topology.DomainWirings;
import weft.topology.FabricLayout;
import weft.topology.Graph;
import weft.topology.RailClos;
import weft.topology.Topology;

/** Reads a cluster of nodes under a Clos. */
public final class FabricReader {
  private static final Pattern PAIR =
      Pattern.compile("(?i)\\s*(\\d{1,3})\\s*-\\s*(\\d{1,3})\\s*(?:x\\s*([1-9]\\d?)\\s*)?");
  private static final double MOST_PORTS = 5e7;

  /** The values of {@code cluster.nvlink.wiring}. */
  public enum Wiring {
    SWITCHED,
    FULL_MESH,
    LISTED
  }

  private FabricReader() {}

  static Topology read(Settings settings, int gpus, boolean railOnly, Consumer<String> warnings) {
    Graph node = node(settings);
    int width = node.gpus();
    int rails = rails(settings, width);
    int planes = settings.get(Keys.PLANES);
    if (planes == 0 && gpus > width) {
      throw new BadInputException(
          settings.placeOf(Keys.PLANES, Keys.GPUS, Keys.GPUS_PER_NODE),
          "with no fabric there is only one node, of " + width + " GPUs; set cluster.planes = 1");
    }
    if (railOnly && gpus % width != 0) {
      throw settings.refuse(
          Keys.GPUS,
          "a rail-only fabric needs every rail in every node; use a multiple of " + width);
    }
    int sites = settings.get(Keys.SITES);
    int siteGpus = Math.min(gpus, ((gpus - 1) / width / sites + 1) * width);
    FabricLayout layout =
        new FabricLayout(
            gpus,
            planes,
            railOnly ? rails : 1,
            siteGpus,
            sites > 1 ? settings.get(Keys.SITE_LINKS) : 0);
    ClosShape shape =
        TopologyReader.built(
            settings,
            () ->
                shape(
                    settings,
                    siteGpus / layout.railCopies(),
                    width / layout.railCopies(),
                    rails / layout.railCopies(),
                    railOnly),
            Keys.RADIX,
            Keys.TIERS,
            Keys.OVERSUBSCRIPTION,
            Keys.POD_GPUS,
            Keys.GPUS);
    if (shape.ports() * planes * layout.railCopies() * sites > MOST_PORTS) {
      throw settings.refuse(
          Keys.PLANES,
          "the fabric would have over the limit of 50 million ports; use fewer planes or GPUs");
    }
    Topology topology =
        TopologyReader.built(settings, () -> new RailClos(shape, layout, node), Keys.GPUS);
    check(settings, topology, warnings);
    return topology;
  }

  private static void check(Settings settings, Topology topology, Consumer<String> warnings) {
    if (topology.devices() > Topology.MOST_DEVICES) {
      throw settings.refuse(
          Keys.GPUS,
          "with their switches these are over the limit of "
              + Words.count(Topology.MOST_DEVICES)
              + " devices; use fewer GPUs or NVSwitches");
    }
    if (topology.count(DeviceKind.GATEWAY) > 0
        && topology.ports(topology.first(DeviceKind.GATEWAY)) > ClosShape.MAX_RADIX) {
      throw settings.refuse(
          Keys.SITE_LINKS,
          "a gateway would have over the limit of "
              + Words.count(ClosShape.MAX_RADIX)
              + " ports; use fewer links, or smaller sites");
    }
    if (Math.abs(topology.oversubscription() - settings.get(Keys.OVERSUBSCRIPTION)) > 1e-6) {
      warnings.accept(
          String.format(
              Locale.ROOT,
              "%s: whole uplinks make the oversubscription %.2f",
              settings.placeOf(Keys.OVERSUBSCRIPTION),
              topology.oversubscription()));
    }
  }

  /** Reads {@code 0-1}, or {@code 0-1x2} for two links. */
  public static DomainWirings.Pair parsePair(String text) {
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

  static Graph node(Settings settings) {
    int width = settings.get(Keys.GPUS_PER_NODE);
    if (width == 1) {
      return DomainWirings.switched(1, List.of());
    }
    return TopologyReader.built(
        settings,
        () ->
            switch (settings.get(Keys.NVLINK_WIRING)) {
              case FULL_MESH -> DomainWirings.fullMesh(width);
              case LISTED -> DomainWirings.listed(width, settings.get(Keys.NVLINK_PAIRS));
              case SWITCHED -> switched(settings, width);
            },
        Keys.NVLINK_PAIRS,
        Keys.NVLINK_SPINES,
        Keys.BOARD_GPUS,
        Keys.GPUS_PER_NODE);
  }

  private static Graph switched(Settings settings, int width) {
    List<Integer> links = settings.get(Keys.NVLINK_LINKS);
    if (links.isEmpty()) {
      throw settings.refuse(
          Keys.GPUS_PER_NODE,
          "the GPUs of a node need NVSwitches; set cluster.nvlink.links, such as [4, 4, 5, 5]");
    }
    return settings
        .get(Keys.BOARD_GPUS)
        .filter(board -> board < width)
        .map(board -> DomainWirings.switched(width, links, board, settings.get(Keys.NVLINK_SPINES)))
        .orElseGet(() -> DomainWirings.switched(width, links));
  }

  private static int rails(Settings settings, int width) {
    // A preset's rails need not suit nodes that the user has resized.
    if (!settings.isGiven(Keys.RAILS) && width % settings.get(Keys.RAILS).orElse(width) != 0) {
      settings.addDefault(Keys.RAILS, "auto");
    }
    int rails = settings.get(Keys.RAILS).orElse(width);
    if (width % rails != 0) {
      throw settings.refuse(Keys.RAILS, "the rails must divide the " + width + " GPUs of a node");
    }
    return rails;
  }

  private static ClosShape shape(
      Settings settings, int gpus, int width, int rails, boolean railOnly) {
    double oversubscription = settings.get(Keys.OVERSUBSCRIPTION);
    if (settings.isGiven(Keys.TIERS) || settings.isGiven(Keys.RADIX)) {
      settings.addDefault(Keys.POD_GPUS, "auto");
    }
    Optional<Integer> podGpus = settings.get(Keys.POD_GPUS);
    if (podGpus.isPresent()) {
      return ClosShape.inPods(
          gpus,
          width,
          rails,
          new ClosShape.Pod(
              settings.get(Keys.LEAF_GPUS),
              oversubscription,
              podGpus.get(),
              settings.get(Keys.POD_OVERSUBSCRIPTION)));
    }
    Optional<Integer> radix = settings.get(Keys.RADIX);
    if (radix.orElse(2) % 2 != 0) {
      throw settings.refuse(
          Keys.RADIX, "half of a switch's ports face down, so the radix must be even");
    }
    Optional<Integer> tiers =
        settings
            .get(Keys.TIERS)
            .or(() -> Optional.of(1).filter(one -> railOnly && gpus <= radix.orElse(0)));
    return ClosShape.fit(gpus, width, rails, tiers, radix, oversubscription);
  }
}
