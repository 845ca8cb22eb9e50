package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.e2e.network.ConservationTest.pick;

import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.fault.FaultType;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.Scenario;
import weft.traffic.Operation;
import weft.units.Time;
import weft.workload.algorithm.Algorithms;

class RandomFaultsTest {
  @Property(tries = 300, seed = "1", shrinking = net.jqwik.api.ShrinkingMode.OFF)
  void everyRunEndsConservesBytesAndHasOneDigest(
      @ForAll @LongRange(min = 0, max = Long.MAX_VALUE) long seed) {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    check(scenario(random), random);
  }

  static void check(String text, Random random) {
    Scenario scenario = Runs.feasible(Runs.read(text, List.of()));
    Result result = Runs.finish(scenario, 1).result();
    Result.Payload bytes = result.bytes();
    assertThat(result.status()).as(text).isIn("completed", "failed", "deadlock");
    assertThat(bytes.inFlight())
        .as(text)
        .isEqualTo(bytes.sent() - bytes.delivered() - bytes.dropped())
        .isNotNegative();
    // Only a queue that is stopped for good keeps bytes.
    if (!result.status().equals("deadlock")
        && !text.contains("PAUSE_STORM")
        && !text.contains("bounce")) {
      assertThat(bytes.inFlight()).as(text).isZero();
    }
    if (result.status().equals("completed") && result.restarts().isEmpty()) {
      assertThat(bytes.delivered())
          .as(text)
          .isEqualTo(
              Runs.finish(ScenarioEdits.withoutFaults(scenario), 1).result().bytes().delivered());
    }
    // The fabric and the transport get over whatever is repaired and kills no GPU.
    boolean transientOnly =
        scenario.faults().stream()
            .allMatch(fault -> fault.endPs() != Time.NEVER_PS && !fault.type().killsGpus());
    if (transientOnly && !text.contains("bounce")) {
      assertThat(result.status()).as(text).isEqualTo("completed");
    }
    assertThat(Runs.finish(scenario, 2 + random.nextInt(2)).result())
        .as(text)
        .usingRecursiveComparison()
        .ignoringFields("engine")
        .isEqualTo(result);
  }

  private static String scenario(Random random) {
    boolean nodes = random.nextBoolean();
    String flowControl = pick(random, List.of("pfc", "credits", "none", "trim"));
    Operation op =
        random.nextBoolean() ? Operation.ALL_REDUCE : pick(random, List.of(Operation.values()));
    String workload =
        random.nextBoolean()
            ? "type = collective, repeat = 2, op = "
                + op
                + ", algorithm = "
                + pick(random, Algorithms.supporting(op))
            : "type = flows, pattern = " + pick(random, ConservationTest.PATTERNS);
    return String.join(
        "\n",
        "seed = " + random.nextInt(),
        "cluster.thermal.joules-per-kelvin = 0.0001",
        "cluster { gpus = "
            + (random.nextBoolean() ? 4 * (3 + random.nextInt(5)) : 10 + random.nextInt(20))
            + (nodes
                ? ", preset = superpod-h100, gpus-per-node = 4, radix = 8 }"
                : ", preset = fat-tree }"),
        "workload { "
            + workload
            + ", size = "
            + (1 + random.nextInt(workload.endsWith("pattern = ALL_TO_ALL") ? 40_000 : 600_000))
            + " }",
        "network { flow-control = "
            + flowControl
            + ", routing = "
            + pick(random, List.of("ecmp", "ecmp", "adaptive", "spray", "entropy"))
            + ", congestion-control = "
            + pick(random, List.of("none", "none", "dcqcn", "hpcc", "swift", "nscc"))
            + ", ack.mode = "
            + pick(random, List.of("free", "free", "priority", "with-data"))
            + ", ecn { min = 10kB, max = 50kB }"
            + ", queue-pairs = "
            + pick(random, List.of(1, 3))
            + ", classes = "
            + pick(random, List.of(1, 2))
            + ", chunk = "
            + pick(random, List.of("auto", "3000", "64KiB"))
            + ", shared-buffer = "
            + pick(random, List.of("off", "1MB"))
            + ", pfc.watchdog = "
            + pick(random, List.of("off", "50us"))
            + " }",
        "recovery { detection = "
            + pick(random, List.of("0", "3us", "1ms"))
            + ", convergence = "
            + pick(random, List.of("0", "20us", "50ms"))
            + ", local-repair = "
            + pick(random, List.of("off", "ecmp", "ecmp", "bounce"))
            + ", timeout = "
            + pick(random, List.of("100ms", "4s"))
            + ", policy = "
            + pick(random, List.of("abort", "shrink", "spare"))
            + " }",
        "faults = ["
            + Stream.generate(
                    () -> fault(random, nodes, List.of("pfc", "credits").contains(flowControl)))
                .limit(1 + random.nextInt(4))
                .collect(Collectors.joining("\n"))
            + "]");
  }

  private static String fault(Random random, boolean nodes, boolean lossless) {
    FaultType type =
        pick(
            random,
            Stream.of(FaultType.values())
                .filter(kind -> lossless || kind != FaultType.PAUSE_STORM)
                .toList());
    List<String> tiers =
        switch (type) {
          case SWITCH_DOWN -> List.of("leaf", "spine", nodes ? "nvswitch" : "core");
          case NODE_DOWN, COOLING_DOWN -> List.of("node", "rack");
          case GPU_DOWN, GPU_SLOW, PAUSE_STORM -> List.of("gpu");
          default -> List.of("gpu-leaf", "leaf-spine", nodes ? "gpu-nvswitch" : "spine-core");
        };
    return fault(random, type, tiers);
  }

  static String fault(Random random, FaultType type, List<String> tiers) {
    return "{ at = "
        + random.nextInt(40_000)
        + "ns, type = "
        + type
        + ", target { tier = "
        + pick(random, tiers)
        + ", fraction = "
        + pick(random, List.of(0.001, 0.2, 0.8))
        + " }, to = 0.3, rate = 0.02, period = 7us"
        + (random.nextInt(3) > 0 ? ", for = " + (1 + random.nextInt(200)) + "us }" : " }");
  }
}
