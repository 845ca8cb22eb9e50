package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Finding;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;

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
          "sum", SUM, "flows", FLOWS, "step", STEP, "excerpts", STEP + "engine.whole-hops = 0\n");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sum | link-degrade, to = 0.5 | gpu/0:leaf/0 | slow-link",
        "sum | gpu-slow, to = 0.5 | gpu/17 | slow-gpu",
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
  void aStragglersShareIsWhatItsBaselineShows() {
    Result slow = Runs.example("straggler");
    assertThat(slow.diagnosis().get(0).share())
        .isCloseTo(
            1 - Runs.example("straggler", "faults=[]").timeUs() / slow.timeUs(),
            withinPercentage(30));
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
    assertThat(Runs.run(FLOWS).diagnosis())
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
        .isBetween(0.95, 1.0);
  }

  @Test
  void theAdviceMovesOnOnceItIsTaken() {
    String storm = FLOWS + "faults = [{ at = 0, type = pause-storm, for = 1ms, target = gpu/5 }]";
    assertThat(Runs.run(storm).diagnosis().get(0).advice()).startsWith("Set network.pfc.watchdog");
    assertThat(Runs.run(storm, "network.pfc.watchdog=100us").diagnosis().get(0).advice())
        .startsWith("Replace the NIC");
  }

  private static String first(Result result) {
    return result.diagnosis().get(0).cause() + " " + result.diagnosis().get(0).target();
  }
}
