package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.output.text.Summary;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.workload.collective.CollectiveReport;

class TorusTest {
  private static final String SLICE =
      "cluster { preset = tpu-v4, shape = [4, 4, 8] }, workload { type = collective, op ="
          + " all-reduce, size = 64MiB }";
  private static final String ALL_TO_ALL = "workload { op = all-to-all, size = 16MiB }";

  /** Jouppi et al., 2023. */
  @ParameterizedTest
  @CsvSource({"4x4x8, 1.63", "4x8x8, 1.31"})
  void twistingRaisesAllToAllThroughputAsOnRealPods(String shape, double gain) {
    String text = SLICE + "\n" + ALL_TO_ALL + "\ncluster.shape = " + shape;
    assertThat(Runs.run(text).timeUs() / Runs.run(text, "cluster.twisted=true").timeUs())
        .isCloseTo(gain, withinPercentage(15));
  }

  @Test
  void anAllReduceUsesAllSixLinksOfAChip() {
    Result torus = Runs.run(SLICE, "cluster.shape=4x4x4");
    assertThat(torus.workload().as(CollectiveReport.class).algorithm()).isEqualTo("torus");
    assertThat(torus.workload().as(CollectiveReport.class).busbwGbs())
        .isCloseTo(6 * 50.0 * 4096 / 4160, withinPercentage(6));
    assertThat(
            Runs.run(SLICE, "cluster.shape=4x4x4", "workload.algorithm=ring")
                .workload()
                .as(CollectiveReport.class)
                .busbwGbs())
        .isBetween(60.0, 100.0);
  }

  @Test
  void withoutDatelinesASaturatedTorusDeadlocks() {
    String text =
        SLICE
            + "\n"
            + ALL_TO_ALL
            + "\nworkload.size = 2MiB, network.buffer = 4KiB, recovery.policy = abort";
    assertThat(Runs.run(text).status()).isEqualTo("completed");
    assertThat(Runs.run(text, "network.datelines=off").deadlockCycle())
        .hasSizeGreaterThan(4)
        .allMatch(name -> name.startsWith("gpu/"));
  }

  @ParameterizedTest
  @CsvSource({"link-down, gpu/0:gpu/1", "link-down, gpu/0:ocs/32", "switch-down, ocs/40"})
  void trafficGoesRoundWhatHasFailed(String type, String target) {
    Result healthy = Runs.run(SLICE);
    Result broken =
        Runs.run(
            SLICE,
            "recovery.detection=10us",
            "faults=[{at = 50us, type = " + type + ", target = \"" + target + "\"}]");
    assertThat(broken.restarts()).isEmpty();
    assertThat(broken.bytes().dropped()).isPositive();
    assertThat(broken.bytes().delivered()).isEqualTo(healthy.bytes().delivered());
    assertThat(broken.timeUs() / healthy.timeUs()).isBetween(1.02, 2.0);
  }

  @Test
  void theOpticalSwitchesSwapInASpareCube() {
    Scenario scenario =
        ScenarioReader.read(Runs.ROOT.resolve("examples/cube-failure.conf"), List.of());
    Result result = Runs.finish(scenario, 3).result();
    assertThat(result.status()).isEqualTo("completed");
    assertThat(result.workload().as(CollectiveReport.class).algorithm()).isEqualTo("torus");
    Result.Reconfiguration swap = result.reconfigurations().get(0);
    assertThat(swap.change()).isEqualTo("cube/2 for cube/1");
    assertThat(swap.settledUs() - swap.atUs()).isCloseTo(10_000, within(1e-3));
    assertThat(result.faults().get(0).reconfiguredUs()).isEqualTo(swap.readyUs());
    // What was left of the job ran at the speed of a healthy slice.
    double eachUs =
        Runs.finish(ScenarioEdits.withoutFaults(scenario), 1)
            .result()
            .workload()
            .as(CollectiveReport.class)
            .timeUs();
    assertThat(result.timeUs() - result.restarts().get(0).atUs())
        .isCloseTo(3 * eachUs, withinPercentage(3));
    assertThat(Summary.of(scenario, result)).contains("reconfigured", "96 circuits moved in 10 ms");
  }

  @Test
  void withNoSpareCubeTheJobFailsAndSaysSo() {
    Result result = Runs.example("cube-failure", "cluster.gpus=128");
    assertThat(result.status()).isEqualTo("failed");
    assertThat(result.reason()).contains("gpu/70", "too few spare cubes");
  }

  @Test
  void aSliceIsRewiredBetweenPhasesAndEachRunsAsItWouldAlone() {
    Result result = Runs.example("rewiring");
    assertThat(result.phases())
        .extracting(Result.PhaseReport::shape)
        .containsExactly("4x4x8 torus", "4x4x8 twisted torus", "8x4x4 torus");
    assertThat(result.reconfigurations()).hasSize(2);
    assertThat(result.restarts()).isEmpty();
    assertThat(result.phases().get(1).startUs())
        .isEqualTo(result.reconfigurations().get(0).readyUs());
    assertThat(result.phases().get(1).timeUs())
        .isCloseTo(
            Runs.run(SLICE + "\n" + ALL_TO_ALL, "cluster.twisted=true").timeUs(),
            withinPercentage(3));
  }

  @Test
  void autoIsCloseToAChunkEightTimesSmaller() {
    for (String op : List.of("all-reduce", "all-to-all", "broadcast")) {
      Result auto = Runs.run(SLICE, "workload.size=8MiB", "workload.op=" + op);
      assertThat(auto.timeUs())
          .as(op)
          .isCloseTo(
              Runs.run(
                      SLICE,
                      "workload.size=8MiB",
                      "workload.op=" + op,
                      "network.chunk=" + auto.network().nvlinkChunkBytes() / 8)
                  .timeUs(),
              withinPercentage(10));
    }
  }
}
