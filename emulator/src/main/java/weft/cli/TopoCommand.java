package weft.cli;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.input.Words;
import weft.result.Json;
import weft.result.Lines;
import weft.scenario.ClusterSpec;
import weft.scenario.Inventory;
import weft.topology.DeviceKind;
import weft.topology.Topology;

/** {@code weft topo}. */
@Command(
    name = "topo",
    description =
        "Counts a scenario's devices and links, with bisection, diameter, power and cost.")
final class TopoCommand implements Runnable {
  @Mixin private ScenarioOptions scenario = new ScenarioOptions();

  @Option(names = "--json", description = "Prints the figures as JSON.")
  private boolean json;

  /** The figures as {@code --json} has them. docs/results.md explains them. */
  record Figures(
      int gpus,
      Map<String, Long> gpuModels,
      int nodes,
      Devices devices,
      int switches,
      long links,
      long nvlinks,
      double bisectionGbs,
      int diameterHops,
      double oversubscription,
      double powerKw,
      long capexUsd) {}

  /** Switches by kind. */
  record Devices(int nvswitch, int leaf, int spine, int core, int ocs) {}

  @Override
  public void run() {
    ClusterSpec cluster = scenario.readCluster();
    Topology topology = cluster.topology();
    Inventory inventory = Inventory.of(cluster);
    Devices devices =
        new Devices(
            topology.count(DeviceKind.NVSWITCH),
            topology.count(DeviceKind.LEAF),
            topology.count(DeviceKind.SPINE),
            topology.count(DeviceKind.CORE),
            0);
    Figures figures =
        new Figures(
            topology.gpus(),
            IntStream.range(0, topology.gpus())
                .boxed()
                .flatMap(gpu -> cluster.modelOf(gpu).stream())
                .collect(Collectors.groupingBy(Words::of, TreeMap::new, Collectors.counting())),
            topology.nodes(),
            devices,
            inventory.switches(),
            inventory.fabricLinks(),
            inventory.nvlinks(),
            inventory.bisectionGbs(),
            inventory.diameterHops(),
            topology.oversubscription(),
            inventory.powerKw(),
            Math.round(inventory.capexUsd()));
    System.out.print(json ? Json.of(figures) : text(cluster, figures));
  }

  private static String text(ClusterSpec cluster, Figures figures) {
    Devices devices = figures.devices();
    return new Lines()
        .add("Preset", "%s", cluster.preset())
        .add(
            "GPUs",
            "%,d%s",
            figures.gpus(),
            figures.gpuModels().entrySet().stream()
                .map(model -> "; " + model.getKey() + " " + Words.count(model.getValue()))
                .collect(Collectors.joining()))
        .add(
            "Nodes",
            "%,d, with %,d NVSwitches and %,d NVLinks",
            figures.nodes(),
            devices.nvswitch(),
            figures.nvlinks())
        .add(
            "Switches",
            "%,d: %,d leaf, %,d spine, %,d core",
            figures.switches(),
            devices.leaf(),
            devices.spine(),
            devices.core())
        .add(
            "Links",
            "%,d at %s, oversubscribed %.2f:1",
            figures.links(),
            cluster.linkSpeed(),
            figures.oversubscription())
        .add("Bisection", "%,.0f GB/s each way", figures.bisectionGbs())
        .add("Diameter", "%d hops", figures.diameterHops())
        .add("Power", "%,.1f kW (assumed figures)", figures.powerKw())
        .add("Cost", "%,d USD (assumed figures)", figures.capexUsd())
        .toString();
  }
}
