package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.input.TextFile;
import weft.workload.core.Finding;

class DiagnosisTest {
  private static final String SUM =
      "cluster { preset = superpod-h100, gpus = 64 }, workload { type = collective, op ="
          + " all-reduce, size = 64MiB }\n";
  private static final String FLOWS =
      "cluster { preset = fat-tree, gpus = 128 }, workload { type = flows, pattern = permutation,"
          + " size = 2MB }\n";
  private static final String STEP =
      "cluster { preset = superpod-h100, gpus = 16 }, workload { type = training, model ="
          + " llama3-8b, sequence = 4096, global-batch = 8, tp = 2, pp = 2 }\n";
  private static final Map<String, String> WORKLOADS =
      Map.of(
          "sum",
          SUM,
          "flows",
          FLOWS,
          "step",
          STEP,
          "excerpts",
          STEP + "engine { whole-hops = 0, round-hops = 0 }\n");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sum | link-degrade, to = 0.1 | gpu/0:leaf/0 | slow-link",
        "sum | gpu-slow, to = 0.1 | gpu/17 | slow-gpu",
        "sum | pause-storm, for = 1ms | gpu/5 | pfc-pause-storm",
        "sum | pause-storm | gpu/5 | pfc-pause-storm",
        "sum | node-down | node/2 | failed-device",
        "flows | link-degrade, to = 0.1 | leaf/0:spine/0 | slow-link",
        "flows | gpu-slow, to = 0.1 | gpu/3 | slow-gpu",
        "flows | pause-storm, for = 1ms | gpu/5 | pfc-pause-storm",
        "flows | link-errors, rate = 0.2 | gpu/0:leaf/0 | retransmission",
        "step | gpu-slow, to = 0.5 | gpu/9 | slow-gpu",
        "excerpts | gpu-slow, to = 0.5 | gpu/9 | slow-gpu",
        "excerpts | link-degrade, to = 0.01 | gpu/9:leaf/1 | slow-link"
      })
  void aPlantedFaultComesFirst(String workload, String fault, String target, String cause) {
    Result result =
        Runs.run(
            WORKLOADS.get(workload)
                + "faults = [{ at = 0, type = "
                + fault
                + ", target = \""
                + target
                + "\" }]");
    assertThat(first(result)).isEqualTo(cause + " " + target);
  }

  @Test
  void aStragglersShareIsAtMostWhatItsBaselineShows() {
    Result slow = Runs.example("straggler");
    assertThat(first(slow)).isEqualTo("slow-gpu gpu/17");
    assertThat(slow.diagnosis().get(0).share())
        .isBetween(0.25, 1 - Runs.example("straggler", "faults=[]").timeUs() / slow.timeUs());
  }

  @Test
  void aFaultThatNothingWaitsForIsNotBlamed() {
    Result result =
        Runs.run(
            SUM
                + "faults = [{ at = 0, type = link-degrade, to = 0.1, target = \"leaf/0:spine/0\""
                + " }]");
    assertThat(result.diagnosis()).isNotEmpty().allMatch(finding -> finding.target().isEmpty());
  }

  @Test
  void twoFlowsHashedOntoOneUplinkNameThatLink() {
    String matrix = "0->4 start 0 size 8000000\n1->6 start 0 size 8000000\n";
    Set<Boolean> outcomes = new HashSet<>();
    for (int seed = 1; seed <= 8; seed++) {
      Result result = Runs.runFlows(matrix, "cluster.gpus=16", "seed=" + seed);
      boolean collided = result.timeUs() > 300;
      outcomes.add(collided);
      assertThat(first(result))
          .matches(
              collided
                  ? "hash-collision (leaf/0:spine/[01]|spine/[01]:core/\\d|core/\\d:spine/[23])"
                  : "latency ");
    }
    assertThat(outcomes).containsExactlyInAnyOrder(true, false);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ecmp", "adaptive"})
  void fourToOneNamesALeaf(String routing) {
    assertThat(first(Runs.run(FLOWS, "cluster.oversubscription=4", "network.routing=" + routing)))
        .matches("oversubscription leaf/\\d+");
  }

  @Test
  void pausesAreFollowedToThePortThatTheyBeganAt() {
    // The long flow shares only a link with an incast, whose pauses stop it.
    String victim =
        Runs.incast(8, 13, 4_000_000) + "14->1 start 0 size 6000000\n15->2 start 0 size 6000000\n";
    assertThat(
            Runs.runFlows(
                    victim.replace("6000000", "20000000"),
                    "cluster.gpus=16",
                    "cluster.tiers=2",
                    "cluster.radix=8")
                .diagnosis())
        .anySatisfy(
            finding -> {
              assertThat(finding.cause()).isEqualTo("pfc-spreading");
              assertThat(finding.target()).matches("\\w+/\\d+:\\w+/\\d+");
            });
  }

  @Test
  void causesWithoutADeviceAreNamedToo() {
    assertThat(first(Runs.run(SUM, "workload.size=1KiB"))).isEqualTo("latency ");
    assertThat(first(Runs.run(STEP, "workload.pp=8", "workload.interleave=1")))
        .isEqualTo("pipeline-bubble ");
    assertThat(first(Runs.example("pfc-deadlock"))).startsWith("deadlock ");
  }

  @ParameterizedTest
  @CsvSource({
    "sum, seed=1",
    "sum, workload.op=all-to-all",
    "sum, cluster.preset=colossus",
    "sum, cluster.preset=fat-tree",
    "flows, network.routing=spray",
    "flows, workload.pattern=incast",
    "step, seed=1"
  })
  void aHealthyRunBlamesNoDevice(String workload, String change) {
    Result result = Runs.run(WORKLOADS.get(workload), change);
    assertThat(result.diagnosis())
        .allMatch(finding -> finding.target().isEmpty())
        .isSortedAccordingTo(Comparator.comparingDouble(finding -> -finding.share()));
    assertThat(
            result.idealUs() / result.timeUs()
                + result.diagnosis().stream().mapToDouble(Finding::share).sum())
        .isBetween(0.9999, 1.0001);
  }

  @Test
  void aRepairIsAdviceThatCanBeTried() {
    assertThat(
            Runs.run(FLOWS + "faults = [{ at = 0, type = pause-storm, for = 1ms, target = gpu/5 }]")
                .diagnosis()
                .get(0)
                .settings())
        .containsExactly("faults.0=none");
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "0"})
  void expertsOnRoceAreSlowForItsHashesAndPauses(String wholeHops) {
    String experts =
        "cluster { preset = superpod-h100, gpus = 32, radix = 16, rails = 1 }, network { profile ="
            + " roce, congestion-control = none, shared-buffer = 8MB }, engine.whole-hops = "
            + wholeHops
            + "\n"
            + "workload { type = training, sequence = 4096, micro-batches = 2, pp = 2, ep = 16,"
            + " model { layers = 2, hidden = 1024, heads = 8, vocab = 2048, experts = 16, top-k = 4"
            + " } }";
    assertThat(Runs.run(experts).diagnosis())
        .anySatisfy(
            finding -> {
              assertThat(finding.detail()).contains("ECMP", "PFC");
              assertThat(finding.share()).isGreaterThan(0.05);
            });
  }

  @Test
  void parallelLinksThatAHashLeavesIdleAreNoIdeal() {
    String links =
        IntStream.range(0, 16)
            .mapToObj(link -> link / 4 + " 4 100Gbps 1us 0\n")
            .collect(Collectors.joining());
    Result result =
        Runs.finish(
                Runs.read(
                    "cluster { file = t.txt, format = hpcc }, network.routing = ecmp, workload {"
                        + " type = flows, pattern = permutation, size = 8MB }",
                    List.of(new TextFile("t.txt", "5 1 16\n4\n" + links))),
                1)
            .result();
    assertThat(first(result)).startsWith("hash-collision");
    assertThat(result.idealUs() / result.timeUs()).isLessThan(0.35);
  }

  @Test
  void adviceFollowsFromThePath() {
    assertThat(Runs.run(STEP).diagnosis())
        .noneMatch(finding -> finding.advice().contains("workload.tp"));
    assertThat(Runs.run(FLOWS, "workload.size=1KiB").diagnosis())
        .allMatch(finding -> finding.advice().isEmpty());
    assertThat(
            Runs.run(
                    "cluster { preset = superpod-h100, gpus = 16 }, workload { type = training,"
                        + " model = llama3-8b, sequence = 4096, global-batch = 1, tp = 8, recompute"
                        + " = full }, cluster.gpus = 8")
                .diagnosis())
        .noneMatch(finding -> finding.advice().contains("link-speed"));
  }

  private static String first(Result result) {
    return result.diagnosis().get(0).cause() + " " + result.diagnosis().get(0).target();
  }
}
