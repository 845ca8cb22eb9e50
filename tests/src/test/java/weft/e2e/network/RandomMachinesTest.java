package weft.e2e.network;

import static weft.e2e.network.ConservationTest.pick;

import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import weft.fault.FaultType;
import weft.traffic.Operation;
import weft.workload.algorithm.Algorithms;

/** What {@link RandomFaultsTest} holds of a Clos, for every other kind of machine. */
class RandomMachinesTest {
  /** Each with the tiers of its links, and of its switches. */
  private static final List<String> MACHINES =
      List.of(
          "preset = tpu-v4, gpus = 192, shape = 4x4x4 | gpu-gpu gpu-ocs | ocs",
          "preset = tpu-v4, gpus = 70 | gpu-gpu gpu-ocs | ocs",
          "preset = scaleup-d, shape = 2x4x4, twisted = true | gpu-gpu |",
          "preset = scaleup-d, topology = mesh, gpus = 23 | gpu-gpu |",
          "preset = scaleup-d, topology = dragonfly, gpus = 24 | gpu-gpu |",
          "preset = scaleup-b, gpus = 16 | gpu-gpu gpu-leaf | leaf",
          "preset = scaleup-c, gpus = 16, gpus-per-node = 16 | gpu-nvswitch | nvswitch",
          "preset = dgx1-v100, gpus = 21 | gpu-gpu gpu-leaf leaf-spine | leaf spine",
          "preset = dgx2-v100, gpus = 32 | gpu-nvswitch nvswitch-nvswitch gpu-leaf | nvswitch leaf",
          "preset = gh200-nvl256, gpus = 24, gpus-per-node = 24 | gpu-nvswitch nvswitch-nvswitch |"
              + " nvswitch",
          "preset = superpod-h100, gpus = 24, topology = rail-only, planes = 2 | gpu-leaf"
              + " gpu-nvswitch | leaf",
          "preset = multi-dc, gpus = 24, sites { count = 3, links = 2, distance-km = 1, preset ="
              + " colossus }, radix = 16 | spine-gateway gateway-gateway leaf-spine | gateway"
              + " spine",
          "preset = colossus, gpus = 24, front-end.nodes-per-storage = 2 | gpu-host host-front"
              + " front-storage | host front storage");

  @Property(tries = 200, seed = "1", shrinking = net.jqwik.api.ShrinkingMode.OFF)
  void everyRunEndsConservesBytesAndHasOneDigest(
      @ForAll @LongRange(min = 0, max = Long.MAX_VALUE) long seed) {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    RandomFaultsTest.check(scenario(random), random);
  }

  private static String scenario(Random random) {
    String[] machine = pick(random, MACHINES).split(" \\| ?", -1);
    Operation op = pick(random, List.of(Operation.values()));
    String then = "{ op = " + pick(random, List.of(Operation.values())) + " }";
    String workload =
        machine[1].contains("host")
            ? "type = flows, pattern = checkpoint"
            : random.nextInt(4) == 0
                ? "type = flows, pattern = " + pick(random, List.of("permutation", "incast"))
                : "type = collective, repeat = 2, compute = 1us, op = "
                    + op
                    + ", algorithm = "
                    + (random.nextBoolean() ? "auto" : pick(random, Algorithms.supporting(op)))
                    + (random.nextInt(3) == 0 ? ", then = [" + then + "]" : "");
    return String.join(
        "\n",
        "seed = " + random.nextInt(),
        "cluster { " + machine[0] + ", thermal.joules-per-kelvin = 0.0001 }",
        "workload { " + workload + ", size = " + (1 + random.nextInt(300_000)) + " }",
        "network { buffer = "
            + pick(random, List.of("8KiB", "256KiB"))
            + ", chunk = "
            + pick(random, List.of("auto", "auto", "5000"))
            + " }",
        "recovery { detection = "
            + pick(random, List.of("0", "3us", "1ms"))
            + ", convergence = "
            + pick(random, List.of("0", "20us"))
            + ", local-repair = "
            + pick(random, List.of("off", "ecmp"))
            + ", spares = 2, retries = 12, policy = "
            + pick(random, List.of("abort", "shrink", "spare"))
            + " }",
        "faults = ["
            + Stream.generate(() -> fault(random, machine))
                .limit(1 + random.nextInt(3))
                .collect(Collectors.joining("\n"))
            + "]");
  }

  private static String fault(Random random, String[] machine) {
    FaultType type =
        pick(
            random,
            Stream.of(FaultType.values())
                .filter(kind -> kind != FaultType.SWITCH_DOWN || !machine[2].isEmpty())
                .toList());
    String tiers =
        switch (type) {
          case SWITCH_DOWN -> machine[2];
          case NODE_DOWN, COOLING_DOWN -> "node";
          case GPU_DOWN, GPU_SLOW, PAUSE_STORM -> "gpu";
          default -> machine[1];
        };
    return RandomFaultsTest.fault(random, type, List.of(tiers.split(" ")));
  }
}
