package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import weft.analysis.result.Result;
import weft.catalogue.Presets;
import weft.e2e.support.Runs;
import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.Scenario;
import weft.traffic.Operation;
import weft.traffic.TrafficPattern;
import weft.workload.algorithm.Algorithms;
import weft.workload.flow.FlowReport;

class ConservationTest {
  static final List<TrafficPattern> PATTERNS =
      List.of(TrafficPattern.PERMUTATION, TrafficPattern.INCAST, TrafficPattern.ALL_TO_ALL);

  @Property(tries = 120, seed = "1")
  void everyCollectiveEndsWithAllBytesDeliveredAndOneDigest(@ForAll long seed) {
    Random random = new Random(seed);
    Operation op = pick(random, List.of(Operation.values()));
    int ranks = pick(random, List.of(1, 2, 3, 7, 24, 100));
    long bytes = 1 + random.nextInt(1 << (1 + random.nextInt(19)));
    int repeat = 1 + random.nextInt(2);
    AlgorithmName algorithm = pick(random, Algorithms.supporting(op));
    Result result =
        check(
            random,
            ranks,
            "type = collective, op = "
                + op
                + ", algorithm = "
                + algorithm
                + ", size = "
                + bytes
                + ", repeat = "
                + repeat);
    // With PXN a block of an all-to-all may be delivered twice on its way.
    if ((algorithm == AlgorithmName.RING && (op != Operation.ALL_TO_ALL || ranks != 24))
        || algorithm == AlgorithmName.TREE) {
      long copies =
          op == Operation.SEND_RECV && ranks > 1
              ? ranks
              : (op == Operation.ALL_REDUCE ? 2L : 1L) * (ranks - 1);
      assertThat(result.bytes().delivered()).isEqualTo(repeat * copies * bytes);
    }
  }

  @Property(tries = 40, seed = "2")
  void soDoesEveryFlowPattern(@ForAll long seed) {
    Random random = new Random(seed);
    int ranks = pick(random, List.of(2, 3, 7, 24, 100));
    TrafficPattern pattern = pick(random, PATTERNS);
    long bytes = 1 + random.nextInt(pattern == TrafficPattern.ALL_TO_ALL ? 9_000 : 900_000);
    Result result =
        check(random, ranks, "type = flows, pattern = " + pattern + ", size = " + bytes);
    assertThat(result.workload().as(FlowReport.class).count())
        .isEqualTo(pattern.among(ranks, bytes, 1).flowCount());
    assertThat(result.bytes().delivered())
        .isEqualTo(result.workload().as(FlowReport.class).count() * bytes);
  }

  private static Result check(Random random, int ranks, String workload) {
    Scenario scenario =
        Runs.feasible(
            Runs.read(
                "workload { " + workload + " }",
                List.of(),
                "cluster.gpus=" + ranks,
                "cluster.max-gpus=100",
                "cluster.preset="
                    + pick(
                        random,
                        Presets.NAMES.stream()
                            .filter(name -> ranks <= 64 || !name.equals("scaleup-c"))
                            .toList()),
                "cluster.link-latency=" + pick(random, List.of("100ns", "1us", "3.7us")),
                "network.flow-control=" + pick(random, List.of("pfc", "credits")),
                "network.chunk=" + pick(random, List.of("auto", "1000", "4KiB", "1MiB")),
                "network.buffer=" + pick(random, List.of("16KiB", "1MiB"))));
    Result result = Runs.finish(scenario, 1).result();
    assertThat(result.status()).isEqualTo("completed");
    assertThat(
            List.of(
                result.bytes().delivered(),
                result.bytes().dropped(),
                result.bytes().retransmitted(),
                result.bytes().inFlight()))
        .containsExactly(result.bytes().sent(), 0L, 0L, 0L);
    assertThat(Runs.finish(scenario, 2 + random.nextInt(3)).result())
        .usingRecursiveComparison()
        .ignoringFields("engine")
        .isEqualTo(result);
    return result;
  }

  static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
