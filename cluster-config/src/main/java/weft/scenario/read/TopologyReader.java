package weft.scenario.read;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.settings.Key;
import weft.settings.Settings;
import weft.settings.Values;
import weft.topology.DirectNetwork;
import weft.topology.DomainWirings;
import weft.topology.Graph;
import weft.topology.Lattice;
import weft.topology.OpticalPod;
import weft.topology.Slice;
import weft.topology.Topology;

/** Reads how a cluster is wired, and checks that it can be built. */
public final class TopologyReader {
  private static final int MOST_IN_A_LATTICE = 65_536;
  private static final int MOST_IN_A_DRAGONFLY = 8_192;
  private static final int LONGEST_SIDE = 1024;

  /** The values of {@code cluster.topology}. */
  public enum Form {
    CLOS,
    RAIL_ONLY,
    MESH,
    TORUS,
    DRAGONFLY,
    CUBES
  }

  private TopologyReader() {}

  static Topology read(Settings settings, Consumer<String> warnings) {
    Form form = settings.get(Keys.TOPOLOGY);
    Topology topology =
        switch (form) {
          case CLOS, RAIL_ONLY ->
              FabricReader.read(
                  settings, gpus(settings, Integer.MAX_VALUE), form == Form.RAIL_ONLY, warnings);
          case MESH, TORUS -> lattice(settings, form == Form.TORUS);
          case DRAGONFLY -> dragonfly(settings);
          case CUBES -> pod(settings);
        };
    if (topology.isDirect() && settings.get(Keys.SITES) > 1) {
      throw new BadInputException(
          settings.placeOf(Keys.SITE_PRESET, Keys.SITES, Keys.TOPOLOGY),
          "sites are joined by their fabrics, and a mesh, torus or dragonfly has none; choose a"
              + " machine with NICs");
    }
    return topology;
  }

  /** A shape as it is written: one to three sides, in a list or with an x between them. */
  public static List<Integer> parseShape(String text) {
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

  static int volume(List<Integer> shape) {
    return shape.get(0) * shape.get(1) * shape.get(2);
  }

  /** Turns a refusal of the shape into one that names where these keys stand. */
  static <T> T built(Settings settings, Supplier<T> builder, Key<?>... keys) {
    try {
      return builder.get();
    } catch (BadValueException e) {
      throw e.at(settings.placeOf(keys), "impossible shape");
    }
  }

  private static int gpus(Settings settings, int mostOfForm) {
    int gpus = settings.get(Keys.GPUS);
    int most = settings.get(Keys.MAX_GPUS);
    if (gpus > Math.min(most, mostOfForm)) {
      throw new BadInputException(
          settings.placeOf(Keys.GPUS, Keys.SHAPE),
          "cluster.gpus: "
              + (most > mostOfForm
                  ? "this topology has at most "
                      + Words.count(mostOfForm)
                      + " GPUs; use fewer, or a Clos"
                  : settings.get(Keys.PRESET)
                      + " has at most "
                      + Words.count(most)
                      + " GPUs; choose a larger preset or raise cluster.max-gpus"));
    }
    return gpus;
  }

  /** A shape alone gives the count of GPUs too. */
  private static Optional<List<Integer>> shape(Settings settings) {
    Optional<List<Integer>> shape = settings.get(Keys.SHAPE);
    shape.ifPresent(
        sides ->
            settings.addDefault(
                Keys.GPUS, Integer.toString(Math.min(volume(sides), MOST_IN_A_LATTICE + 1))));
    if (shape.isPresent() && volume(shape.get()) > gpus(settings, MOST_IN_A_LATTICE)) {
      throw settings.refuse(
          Keys.SHAPE,
          "it holds "
              + Words.count(volume(shape.get()))
              + " GPUs, and cluster.gpus is "
              + settings.get(Keys.GPUS)
              + "; raise that or leave it out");
    }
    return shape;
  }

  private static Topology lattice(Settings settings, boolean wraps) {
    Optional<List<Integer>> given = shape(settings);
    int gpus = gpus(settings, MOST_IN_A_LATTICE);
    if (given.isPresent() && volume(given.get()) < gpus) {
      throw settings.refuse(
          Keys.SHAPE,
          "it holds only "
              + Words.count(volume(given.get()))
              + " of the "
              + Words.count(gpus)
              + " GPUs; leave out one of the two");
    }
    // A count with a large prime factor gets a shape with a few holes, and not a long line.
    List<Integer> shape =
        given.orElseGet(
            () ->
                Stream.iterate(gpus, count -> count + 1)
                    .map(Lattice::mostCubic)
                    .filter(sides -> sides.get(2) <= 4 * sides.get(0))
                    .findFirst()
                    .orElseThrow());
    Lattice lattice =
        built(
            settings,
            () -> Lattice.inRows(shape, wraps, settings.get(Keys.TWISTED), gpus),
            Keys.TWISTED,
            Keys.SHAPE);
    return DirectNetwork.of(
        lattice.graph(), Optional.of(lattice), settings.get(Keys.GPUS_PER_NODE));
  }

  private static Topology dragonfly(Settings settings) {
    int gpus = gpus(settings, MOST_IN_A_DRAGONFLY);
    int group = settings.get(Keys.GPUS_PER_NODE);
    int links =
        settings
            .get(Keys.GLOBAL_LINKS)
            .orElse(Math.max((group + 1) / 2, ((gpus - 1) / group + group - 1) / group));
    Graph graph =
        built(
            settings,
            () -> DomainWirings.dragonfly(gpus, group, Math.min(links, Graph.MOST_PORTS + 1)),
            Keys.GLOBAL_LINKS,
            Keys.GPUS_PER_NODE,
            Keys.GPUS);
    return DirectNetwork.of(graph, Optional.empty(), group);
  }

  private static Topology pod(Settings settings) {
    Optional<List<Integer>> given = shape(settings);
    int chips = gpus(settings, MOST_IN_A_LATTICE);
    Slice slice =
        built(
            settings,
            () ->
                Slice.of(
                    given.orElse(Slice.shapeFor(chips)),
                    settings.get(Keys.TWISTED),
                    given.map(TopologyReader::volume).orElse(chips)),
            Keys.SHAPE,
            Keys.TWISTED);
    OpticalPod pod = new OpticalPod(chips, slice);
    if (pod.ocsPorts() > settings.get(Keys.OCS_PORTS)) {
      throw new BadInputException(
          settings.placeOf(Keys.OCS_PORTS, Keys.GPUS),
          pod.ocsPorts() / 2
              + " cubes need "
              + pod.ocsPorts()
              + " ports on each OCS, which has "
              + settings.get(Keys.OCS_PORTS)
              + "; raise cluster.ocs.ports or use fewer chips");
    }
    return pod;
  }
}
