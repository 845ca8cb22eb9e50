package weft.output.text;

import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.catalogue.GpuModel;
import weft.input.Words;
import weft.inventory.Inventory;
import weft.output.chart.Units;
import weft.scenario.spec.ClusterSpec;
import weft.topology.DeviceKind;
import weft.topology.Lattice;
import weft.topology.Medium;
import weft.topology.Topology;

/**
 * A cluster's figures, field for field as {@code weft topo --json} has them.
 * docs/reference/results.md explains them.
 */
public record Datasheet(
    int gpus,
    Map<String, Long> gpuModels,
    int nodes,
    @Nullable String shape,
    Map<String, Integer> devices,
    long switches,
    long links,
    long nvlinks,
    Map<String, Long> cables,
    long transceivers,
    double bisectionGbs,
    int diameterHops,
    double oversubscription,
    Map<String, Double> tierOversubscription,
    double powerKw,
    double facilityKw,
    long capexUsd,
    long networkUsd,
    @Nullable Double usdPerExaflop,
    Map<String, Inventory.Item> parts) {

  /** These are listed even where there are none. */
  private static final Set<DeviceKind> USUAL =
      EnumSet.of(
          DeviceKind.NVSWITCH, DeviceKind.LEAF, DeviceKind.SPINE, DeviceKind.CORE, DeviceKind.OCS);

  public static Datasheet of(ClusterSpec cluster) {
    Topology topology = cluster.withFrontEnd().topology();
    Inventory inventory = Inventory.of(cluster);
    Inventory.Item total = inventory.total();
    Map<String, Integer> devices = new LinkedHashMap<>();
    Stream.of(DeviceKind.values())
        .filter(
            kind -> USUAL.contains(kind) || (kind != DeviceKind.GPU && topology.count(kind) > 0))
        .forEach(kind -> devices.put(Words.of(kind), topology.count(kind)));
    Map<String, Inventory.Item> parts = new LinkedHashMap<>();
    inventory.parts().forEach((part, item) -> parts.put(Words.of(part).replace('-', '_'), item));
    Map<String, Long> cables = new LinkedHashMap<>();
    inventory.cables().forEach((cabling, count) -> cables.put(Words.of(cabling), count));
    // Two fibres make one circuit.
    long scaleUp =
        inventory.links(Medium.NVLINK)
            + inventory.links(Medium.FIBRE) / (topology.slice().isPresent() ? 2 : 1);
    double exaflopsPerSecond =
        topology.gpus() * cluster.gpuTflops() * cluster.energy().utilisation() / 1e6;
    return new Datasheet(
        topology.gpus(),
        IntStream.range(0, topology.gpus())
            .boxed()
            .flatMap(gpu -> cluster.modelOf(gpu).stream())
            .collect(Collectors.groupingBy(GpuModel::name, TreeMap::new, Collectors.counting())),
        topology.nodes(),
        topology.domainOf(0).lattice().map(Lattice::toString).orElse(null),
        devices,
        inventory.of(Inventory.Part.SWITCHES).count(),
        topology.isDirect()
            ? scaleUp
            : inventory.links(Medium.FABRIC) + inventory.links(Medium.LONG_HAUL),
        topology.isDirect() ? 0 : scaleUp,
        cables,
        inventory.transceivers(),
        inventory.bisectionGbs(),
        inventory.diameterHops(),
        topology.oversubscription(),
        tierRatios(cluster.topology()),
        total.watts() / 1e3,
        total.watts() / 1e3 * cluster.energy().pue(),
        Math.round(total.usd()),
        Math.round(inventory.network().usd()),
        exaflopsPerSecond == 0
            ? null
            : cluster.energy().usd(total.watts(), total.usd(), 1) / exaflopsPerSecond,
        parts);
  }

  public String headline() {
    return String.format(
        Locale.ROOT,
        "Bisection %,.0f GB/s each way, diameter %d hops; by assumed figures %s and %s",
        bisectionGbs,
        diameterHops,
        Units.KILOWATTS.apply(powerKw),
        Units.DOLLARS.apply((double) capexUsd));
  }

  public String text(ClusterSpec cluster) {
    LabelledLines lines =
        new LabelledLines()
            .add("Preset", "%s", cluster.preset())
            .add("GPUs", "%,d%s", gpus, gpuModels.isEmpty() ? "" : ": " + counts(gpuModels))
            .add(
                "Nodes",
                "%,d%s",
                nodes,
                nvlinks == 0 ? "" : ", with " + Words.count(nvlinks) + " NVLinks");
    if (shape != null) {
      lines.add("Shape", "%s", shape);
    }
    lines
        .add("Devices", "%s", counts(devices))
        .add(
            "Links",
            "%,d at %s%s",
            links,
            cluster.linkSpeed(),
            tierOversubscription.isEmpty()
                ? ""
                : tierOversubscription.entrySet().stream()
                    .map(
                        tier ->
                            String.format(
                                Locale.ROOT, "%.2f:1 at each %s", tier.getValue(), tier.getKey()))
                    .collect(Collectors.joining(", ", ", oversubscribed ", "")))
        .add("Cables", "%s; %,d transceivers", counts(cables), transceivers)
        .add("Bisection", "%,.0f GB/s each way", bisectionGbs)
        .add("Diameter", "%d hops", diameterHops)
        .add(
            "Power",
            "%,.1f kW, or %,.1f kW at a PUE of %.2f (assumed figures)",
            powerKw,
            facilityKw,
            cluster.energy().pue())
        .add(
            "Cost",
            "%,d USD, of which the network %,d%s (assumed figures)",
            capexUsd,
            networkUsd,
            usdPerExaflop == null
                ? ""
                : String.format(Locale.ROOT, "; %.3f USD for a useful exaFLOP", usdPerExaflop));
    Table table = new Table("part", "count", "kW", "USD");
    parts.forEach(
        (part, item) ->
            table.add(
                part.replace('_', ' '),
                Words.count(item.count()),
                String.format(Locale.ROOT, "%,.1f", item.watts() / 1e3),
                Words.count(Math.round(item.usd()))));
    return lines + "\n" + table;
  }

  private static String counts(Map<String, ? extends Number> counts) {
    String text =
        counts.entrySet().stream()
            .filter(entry -> entry.getValue().longValue() > 0)
            .map(entry -> Words.count(entry.getValue().longValue()) + " " + entry.getKey())
            .collect(Collectors.joining(", "));
    return text.isEmpty() ? "none" : text;
  }

  /**
   * For each tier that has uplinks: the ratio of downlinks to uplinks at its first switch, which is
   * a full one.
   */
  private static Map<String, Double> tierRatios(Topology topology) {
    Map<String, Double> ratios = new LinkedHashMap<>();
    for (DeviceKind kind : List.of(DeviceKind.LEAF, DeviceKind.SPINE, DeviceKind.CORE)) {
      int first = topology.first(kind);
      Map<Boolean, Double> byUp =
          IntStream.range(0, topology.count(kind) == 0 ? 0 : topology.ports(first))
              .boxed()
              .filter(
                  port ->
                      topology.link(first, port) != null
                          && topology.plugged(first, port).medium() == Medium.FABRIC)
              .collect(
                  Collectors.partitioningBy(
                      port -> topology.plugged(first, port).peer() > first,
                      Collectors.summingDouble(
                          port ->
                              topology
                                  .specOf(first, port)
                                  .map(spec -> spec.speed().gigabytesPerSecond())
                                  .orElse(1.0))));
      if (byUp.getOrDefault(true, 0.0) > 0) {
        ratios.put(Words.of(kind), byUp.getOrDefault(false, 0.0) / byUp.getOrDefault(true, 0.0));
      }
    }
    return ratios;
  }
}
