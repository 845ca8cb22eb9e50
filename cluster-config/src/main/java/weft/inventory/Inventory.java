package weft.inventory;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.catalogue.Cabling;
import weft.scenario.spec.ClusterSpec;
import weft.topology.Medium;
import weft.topology.Topology;

/**
 * What a cluster is made of, counted by walking its wiring.
 *
 * @param bisectionGbs in one direction; of the scale-up links when the cluster is one domain
 * @param diameterHops links on the longest of the shortest paths from the first GPU
 */
public record Inventory(
    Map<Part, Item> parts,
    List<Line> lines,
    Map<Cabling, Long> cables,
    long transceivers,
    double bisectionGbs,
    int diameterHops) {

  /** The kinds of part. The links of each medium are one kind. */
  public enum Part {
    GPUS(null),
    NICS(null),
    /** The routers inside the GPUs of a direct network. */
    ROUTERS(Medium.NVLINK),
    NVSWITCHES(Medium.NVLINK),
    SCALE_UP_LINKS(Medium.NVLINK),
    SCALE_UP_FIBRES(Medium.FIBRE),
    OCS_PORTS(null),
    SWITCHES(Medium.FABRIC),
    FABRIC_LINKS(Medium.FABRIC),
    LONG_LINKS(Medium.LONG_HAUL),
    FRONT_END_SWITCHES(Medium.FRONT_END),
    FRONT_END_LINKS(Medium.FRONT_END),
    STORAGE(null);

    private final @Nullable Medium medium;

    Part(@Nullable Medium medium) {
      this.medium = medium;
    }

    /** The medium whose load sets this part's power draw. */
    public Optional<Medium> medium() {
      return Optional.ofNullable(medium);
    }

    /** True if the part belongs to the network between the GPUs. */
    public boolean joinsGpus() {
      return this == OCS_PORTS || (medium != null && medium != Medium.FRONT_END);
    }

    static Part linksOf(Medium medium) {
      return switch (medium) {
        case FABRIC -> FABRIC_LINKS;
        case NVLINK -> SCALE_UP_LINKS;
        case FIBRE -> SCALE_UP_FIBRES;
        case LONG_HAUL -> LONG_LINKS;
        case FRONT_END, PCIE -> FRONT_END_LINKS;
      };
    }
  }

  /** All the parts of one kind, with their rating in sum. */
  public record Item(long count, double watts, double usd) {
    public static final Item NONE = new Item(0, 0, 0);

    Item and(Item other) {
      return new Item(count + other.count, watts + other.watts, usd + other.usd);
    }
  }

  /** A line of the bill of materials. Its tier is empty for a part of a node. */
  public record Line(String part, String tier, Item item) {}

  public static Inventory of(ClusterSpec cluster) {
    InventoryCounter stock = new InventoryCounter(cluster.withFrontEnd());
    Topology topology = cluster.topology();
    boolean oneDomain = topology.isDirect() || topology.nodes() == 1;
    return new Inventory(
        stock.parts,
        stock.lines,
        stock.cables,
        stock.transceivers,
        topology.bisectionLinks()
            * cluster.speedOf(oneDomain ? Medium.NVLINK : Medium.FABRIC).gigabytesPerSecond(),
        IntStream.range(0, topology.gpus()).map(gpu -> topology.hops(gpu, 0)).max().orElse(0));
  }

  public Item of(Part part) {
    return parts.getOrDefault(part, Item.NONE);
  }

  /** The single links of a medium. */
  public long links(Medium medium) {
    return of(Part.linksOf(medium)).count();
  }

  /** What joins the GPUs: NICs that have a price of their own, switches and links, NVLink too. */
  public Item network() {
    return sum(part -> part == Part.NICS || part.joinsGpus());
  }

  public Item total() {
    return sum(part -> true);
  }

  public Item sum(Predicate<Part> which) {
    return parts.keySet().stream().filter(which).map(this::of).reduce(Item.NONE, Item::and);
  }
}
