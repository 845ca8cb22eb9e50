package weft.experiment.study;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.experiment.calibration.CollectiveCase;
import weft.experiment.calibration.CollectiveTimer;
import weft.input.Words;
import weft.inventory.Inventory;
import weft.output.text.Table;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.topology.Slice;
import weft.traffic.Operation;
import weft.units.Time;

/**
 * A torus of TPU v4 chips under optical switches, against InfiniBand fat trees of the same chips.
 */
public final class OcsStudy {
  private static final long ALL_REDUCE_BYTES = 64 << 20;
  private static final double KEPT_SHARE = 0.7;

  /** The fabric of the TPU v4 paper's comparison, with the pod's own chips and prices of optics. */
  private static final List<String> INFINIBAND =
      List.of(
          "network { flow-control = credits, routing = adaptive, header = 30, buffer = 512KiB }",
          "cluster { tiers = auto, link-latency = 250ns, switch-latency = 350ns, nic-latency ="
              + " 1850ns, launch-latency = 2us }",
          "cluster { power-w.gpu = 350, cost-usd.gpu = 11000, pj-per-bit.optical = 15,"
              + " usd-per-gbps.optical = 1 }");

  private final CollectiveTimer timer;
  private final int chips;
  private final List<String> overrides;

  private record Machine(
      String name, Inventory inventory, double allReduceUs, double permutationUs) {
    Inventory.Item network() {
      return inventory.sum(Inventory.Part::joinsGpus);
    }
  }

  private OcsStudy(CollectiveTimer timer, int chips, List<String> overrides) {
    this.timer = timer;
    this.chips = chips;
    this.overrides = overrides;
  }

  /** Prints the machines' figures, and then what they say of each claim. */
  public static void run(
      CollectiveTimer timer, int chips, List<String> overrides, Consumer<String> out) {
    OcsStudy study = new OcsStudy(timer, chips, overrides);
    Machine torus = study.measure("OCS torus, 6 x 400 Gb/s", "cluster.preset = tpu-v4");
    List<Machine> trees =
        List.of(
            study.measure(
                "fat tree, 1 x 200 Gb/s",
                infiniband(
                    "radix = 40, link-speed = 200Gbps, power-w.switch = 400, cost-usd.switch ="
                        + " 15000")),
            study.measure("fat tree, 6 x 400 Gb/s", infiniband("radix = 64, planes = 6")));
    Table table =
        new Table(
            Words.count(chips) + " chips",
            "switches",
            "diameter",
            "bisection GB/s",
            "all-reduce",
            "permutation",
            "network kW",
            "all kW",
            "network USD",
            "all USD");
    Stream.concat(Stream.of(torus), trees.stream())
        .forEach(
            machine ->
                table.add(
                    machine.name(),
                    Words.count(machine.inventory().of(Inventory.Part.SWITCHES).count()),
                    Integer.toString(machine.inventory().diameterHops()),
                    whole(machine.inventory().bisectionGbs()),
                    Time.ofMicros(machine.allReduceUs()).toString(),
                    Time.ofMicros(machine.permutationUs()).toString(),
                    whole(machine.network().watts() / 1e3),
                    whole(machine.inventory().total().watts() / 1e3),
                    whole(machine.network().usd()),
                    whole(machine.inventory().total().usd())));
    out.accept(
        table
            + "\nThe all-reduce is of 64 MiB, and the permutation of 4 MiB from each chip.\n\n"
            + study.claims(torus, trees));
  }

  private Table claims(Machine torus, List<Machine> trees) {
    Result swap = swap();
    Result.Reconfiguration change = Objects.requireNonNull(swap.reconfigurations()).get(0);
    double mirrorUs = change.settledUs() - change.atUs();
    double recoveryUs =
        swap.restarts().get(0).atUs() - Objects.requireNonNull(swap.faults().get(0).happenedUs());
    int diameter = torus.inventory().diameterHops();
    Table claims =
        new Table("claim", "holds", "found")
            .add(
                "switching in under 1 us",
                verdict(mirrorUs < 1),
                Time.ofMicros(mirrorUs) + ", which is the catalogue's figure for mirrors")
            .add("a diameter under 10", verdict(diameter < 10), diameter + " hops")
            .add(
                "recovery in under 10 s",
                verdict(recoveryUs < 1e7),
                Time.ofMicros(recoveryUs)
                    + ", of which the OCSes take "
                    + Time.ofMicros(change.readyUs() - change.atUs())
                    + ", and watchdog and restart the rest");
    for (Machine tree : trees) {
      double allReduce = tree.allReduceUs() / torus.allReduceUs();
      double permutation = tree.permutationUs() / torus.permutationUs();
      claims.add(
          "30% more throughput than the " + tree.name(),
          verdict(allReduce >= 1.3, permutation >= 1.3),
          "all-reduce " + change(allReduce) + ", permutation " + change(permutation));
      saving(claims, "40% less power", 0.6, torus, tree, Inventory.Item::watts);
      saving(claims, "30% less capital cost", 0.7, torus, tree, Inventory.Item::usd);
    }
    CollectiveCase node =
        new CollectiveCase(
            "superpod-h100",
            8,
            Operation.ALL_REDUCE,
            ALL_REDUCE_BYTES,
            List.of("NCCL_ALGO=Ring", "recovery.detection=0"));
    double slowdown =
        timer.timeUs(
                node.with(
                        List.of(
                            "faults=[{at = 0, type = switch-down, target {tier = nvswitch, fraction"
                                + " = 1}}]"))
                    .scenario())
            / timer.timeUs(node.scenario());
    return claims.add(
        "70% kept on the PCIe fallback",
        verdict(1 / slowdown >= KEPT_SHARE),
        String.format(
            Locale.ROOT,
            "an all-reduce on 8 H100s keeps %.0f%%; a job keeps 70%% if that was under %.0f%% of"
                + " its time",
            100 / slowdown,
            100 * (1 / KEPT_SHARE - 1) / (slowdown - 1)));
  }

  private static void saving(
      Table claims,
      String claim,
      double share,
      Machine torus,
      Machine tree,
      ToDoubleFunction<Inventory.Item> figure) {
    double network = figure.applyAsDouble(torus.network()) / figure.applyAsDouble(tree.network());
    double all =
        figure.applyAsDouble(torus.inventory().total())
            / figure.applyAsDouble(tree.inventory().total());
    claims.add(
        claim + " than it",
        verdict(network <= share, all <= share),
        "network " + change(network) + ", whole machine " + change(all));
  }

  /** A chip dies in a slice that leaves one cube of the pod spare. */
  private Result swap() {
    return timer.completed(
        scenario(
            "cluster { preset = tpu-v4, shape = "
                + Slice.shapeFor(chips - Slice.CUBE_CHIPS)
                + " }\n"
                + "workload { type = collective, op = all-reduce, size = 1MiB }\n"
                + "faults = [{ at = 3us, type = gpu-down, target = gpu/0 }]"));
  }

  private Machine measure(String name, String cluster) {
    Scenario allReduce =
        scenario(
            cluster
                + "\nworkload { type = collective, op = all-reduce, size = "
                + ALL_REDUCE_BYTES
                + " }");
    Scenario permutation =
        scenario(cluster + "\nworkload { type = flows, pattern = permutation, size = 4MiB }");
    return new Machine(
        name,
        Inventory.of(allReduce.cluster()),
        timer.timeUs(allReduce),
        timer.completed(permutation).timeUs());
  }

  private Scenario scenario(String text) {
    return ScenarioReader.read(
        new ScenarioSource("ocs-vs-infiniband", text + "\ncluster.gpus = " + chips, List.of()),
        overrides);
  }

  private static String infiniband(String cluster) {
    return String.join("\n", INFINIBAND) + "\ncluster { preset = fat-tree, " + cluster + " }";
  }

  private static String verdict(Boolean... holds) {
    return Stream.of(holds).distinct().count() > 1 ? "partly" : holds[0] ? "yes" : "no";
  }

  private static String change(double ratio) {
    return String.format(Locale.ROOT, "%+.0f%%", 100 * (ratio - 1));
  }

  private static String whole(double figure) {
    return Words.count(Math.round(figure));
  }
}
