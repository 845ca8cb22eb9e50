package weft.e2e.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.primitives.Doubles;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.fault.FaultType;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.workload.core.Finding;

/**
 * Plants faults that overlap in time, and holds each cost against a run of a scenario that lacks
 * that fault.
 */
class OverlappingFaultsTest {
  private static final int SCENARIOS = 50;
  private static final double POINTS = 0.05;
  private static final String CLUSTER =
"""
cluster { preset = superpod-h100, gpus = 32, radix = 16, rails = 1, tiers = 2 }
cluster.thermal.joules-per-kelvin = 0.001
recovery { spares = 8, detection = 20us, convergence = 100us, timeout = 300us, watchdog = 3ms, restart = 1ms }
""";
  private static final String STEP =
      "type = training, sequence = 1024, micro-batches = 2, tp = 4, pp = 2, steps = 4, checkpoint {"
          + " every = 2, time = 200us }, model { layers = 2, hidden = 512, heads = 8, vocab = 1024"
          + " }";
  private static final String EXCHANGE =
      "type = collective, op = all-to-all, size = 4MiB, repeat = 6";
  private static final List<String> WORKLOADS =
      List.of(
          "workload { " + EXCHANGE + " }",
          "workload { type = collective, op = all-reduce, algorithm = hierarchical, size = 8MiB,"
              + " repeat = 12 }, engine.whole-hops = 0",
          "workload { type = flows, pattern = permutation, size = 16MiB }",
          "workload { " + STEP + " }",
          "workload { " + STEP + " }, engine { whole-hops = 0, round-hops = 0 }",
          "workload { type = trace, format = goal, file = ring.goal }",
          "workload { type = serving, tp = 4, model { layers = 2, hidden = 512, heads = 8, vocab ="
              + " 1024 }, requests { count = 24, prompt = 256, output = 4 } }",
          "jobs = [{ name = a, gpus = 16, workload { "
              + EXCHANGE
              + " } }, { name = b, gpus = 8, workload { "
              + STEP
              + " } }]");

  private final Random random = new Random(30);

  @Test
  @Tag("draws")
  void eachCostIsWhatItsRemovalGainsAndTheDearestComesFirst() {
    Set<String> met = new TreeSet<>();
    for (int number = 0; number < SCENARIOS; number++) {
      String workload = WORKLOADS.get(number % WORKLOADS.size());
      String policy =
          Words.of(RecoverySpec.Policy.values()[(number + number / WORKLOADS.size()) % 4]);
      String healthy =
          CLUSTER
              + workload
              + "\nrecovery.policy = "
              + (workload.contains("goal") && policy.equals("shrink") ? "spare" : policy);
      double healthyUs = Runs.finish(read(healthy, List.of()), 1).result().timeUs();
      List<String> faults =
          Stream.generate(() -> fault(healthyUs)).limit(2 + random.nextInt(2)).toList();
      Result result = Runs.complete(read(healthy, faults));
      List<Result> without =
          faults.stream()
              .map(
                  fault ->
                      Runs.finish(
                              read(
                                  healthy,
                                  faults.stream().filter(other -> !other.equals(fault)).toList()),
                              1)
                          .result())
              .toList();
      check(result, without, healthy + faults);
      met.add(result.status());
      result.faults().forEach(fault -> met.add(fault.type()));
      result
          .explanations()
          .forEach(
              each ->
                  each.findings().stream()
                      .filter(finding -> finding.share() > POINTS)
                      .forEach(
                          finding ->
                              met.add(
                                  finding.detail().contains("only together")
                                      ? "only together"
                                      : finding.cause())));
    }
    assertThat(met)
        .contains("completed", "failed", "faults-together", "only together")
        .containsAll(Stream.of(FaultType.values()).map(Words::of).toList());
  }

  private static void check(Result result, List<Result> without, String story) {
    double[] mostUs = new double[without.size()];
    for (int job = 0; job < result.explanations().size(); job++) {
      Result.Explanation own = result.explanations().get(job);
      double[] gains = new double[without.size()];
      for (int fault = 0; fault < gains.length; fault++) {
        Result.Explanation other = without.get(fault).explanations().get(job);
        boolean completes = statusOf(without.get(fault), job).equals(Result.COMPLETED);
        boolean completed = statusOf(result, job).equals(Result.COMPLETED);
        // A job that fails has wasted all its time since the fault, and one that fails only without
        // it has gained nothing.
        double gainUs =
            completed && !completes
                ? 0
                : Math.max(
                    own.timeUs() - other.timeUs(),
                    completes && !completed
                        ? own.timeUs() - result.faults().get(fault).happenedUs()
                        : 0);
        mostUs[fault] = Math.max(mostUs[fault], gainUs);
        gains[fault] =
            own.idealUs() == null
                ? 1 - without.get(fault).rankedUs() / result.rankedUs()
                : gainUs / own.timeUs();
      }
      own.findings().stream()
          .filter(finding -> finding.faults() != null && !finding.target().isEmpty())
          .findFirst()
          .ifPresentOrElse(
              first ->
                  assertThat(gains[first.faults().get(0)])
                      .as(story)
                      .isGreaterThan(Doubles.max(gains) - POINTS),
              () -> assertThat(Doubles.max(gains)).as(story).isLessThan(POINTS));
      assertThat(
              Objects.requireNonNullElse(own.idealUs(), 0.0) / own.timeUs()
                  + own.findings().stream().mapToDouble(Finding::ownShare).sum())
          .as(story)
          .isCloseTo(1, within(1e-3));
    }
    for (int fault = 0; fault < mostUs.length; fault++) {
      assertThat(Objects.requireNonNullElse(result.faults().get(fault).costUs(), 0.0))
          .as(story)
          .isCloseTo(mostUs[fault], within(POINTS * result.timeUs()));
    }
  }

  private static String statusOf(Result result, int job) {
    return result.jobSummaries().isEmpty()
        ? result.status()
        : result.jobSummaries().get(job).status();
  }

  /** It begins in the first third of the healthy run, and lasts beyond that. */
  private String fault(double healthyUs) {
    FaultType type = FaultType.values()[random.nextInt(FaultType.values().length)];
    int gpu = random.nextInt(24);
    String link =
        random.nextBoolean()
            ? "gpu/" + gpu + ":leaf/" + gpu / 8
            : "leaf/" + gpu / 8 + ":spine/" + random.nextInt(2);
    String keys =
        switch (type) {
          case LINK_DOWN, DRAIN -> "target = \"" + link + "\"";
          case LINK_FLAP -> "period = 200us, target = \"" + link + "\"";
          case LINK_DEGRADE -> "to = 0." + (1 + random.nextInt(4)) + ", target = \"" + link + "\"";
          case LINK_ERRORS -> "rate = 0.01, target = \"" + link + "\"";
          case SWITCH_DOWN -> "target = spine/" + random.nextInt(2);
          case NODE_DOWN, COOLING_DOWN -> "target = node/" + gpu / 8;
          case GPU_SLOW -> "to = 0." + (1 + random.nextInt(4)) + ", target = gpu/" + gpu;
          case GPU_DOWN, PAUSE_STORM -> "target = gpu/" + gpu;
        };
    return String.format(
        Locale.ROOT,
        "{ type = %s, %s, at = %.0fus, for = %.0fus }",
        Words.of(type),
        keys,
        random.nextDouble(healthyUs / 3),
        healthyUs * random.nextDouble(0.4, 6));
  }

  private static Scenario read(String healthy, List<String> faults) {
    String ring =
        IntStream.range(0, 24)
            .mapToObj(
                rank ->
                    "rank "
                        + rank
                        + " {\nc: calc 100000\ns: send 16000000b to "
                        + (rank + 9) % 24
                        + " tag 0\ns requires c\nr: recv 16000000b from "
                        + (rank + 15) % 24
                        + " tag 0\n}\n")
            .collect(Collectors.joining("", "num_ranks 24\n", ""));
    return Runs.read(healthy + "\nfaults = " + faults, List.of(new TextFile("ring.goal", ring)));
  }
}
