package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import weft.analysis.result.Result;
import weft.catalogue.Presets;
import weft.e2e.support.Runs;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.traffic.Operation;
import weft.workload.collective.CollectiveReport;

class MachineRunsTest {
  private static final String NODE =
      "workload { type = collective, op = all-reduce, size = 256MiB }";

  static List<String> presets() {
    return Presets.NAMES;
  }

  @ParameterizedTest
  @MethodSource("presets")
  void everyPresetRunsEveryCollectiveAndFeelsAFault(String preset) {
    String text =
        "cluster { gpus = 32, preset = "
            + preset
            + " }, workload { type = collective, size = 1MiB }";
    for (Operation op : Operation.values()) {
      Result result = Runs.run(text, "workload.op=" + op);
      assertThat(result.status()).isEqualTo("completed");
      assertThat(result.bytes().delivered())
          .isEqualTo(result.bytes().sent())
          .isGreaterThanOrEqualTo(31 << 20);
    }
    assertThat(
            Runs.run(
                    text,
                    "workload.op=all-reduce",
                    "faults=[{at = 0, type = gpu-slow, target = gpu/9, to = 0.01}]")
                .timeUs())
        .isGreaterThan(Runs.run(text, "workload.op=all-reduce").timeUs());
  }

  @ParameterizedTest
  @CsvSource({"dgx1-p100, 72", "dgx1-v100, 120", "dgx2-v100, 120"})
  void ringsOnTheActualGraphUseEveryNvLink(String preset, double linksGbs) {
    assertThat(
            Runs.run(NODE, "cluster.preset=" + preset)
                .workload()
                .as(CollectiveReport.class)
                .busbwGbs())
        .isBetween(0.9 * linksGbs, linksGbs);
  }

  @Test
  void aDgx1ForwardsForGpusWithNoLinkAndFallsBackToPcie() {
    String flow = "0->5 start 0 size 36000000";
    // Two ways of two hops each, at 18 GB/s.
    assertThat(Runs.runFlows(flow, "cluster.preset=dgx1-p100").timeUs())
        .isCloseTo(1000, withinPercentage(1));
    String cut =
        Stream.of(1, 2, 3, 4)
            .map(peer -> "{at = 0, type = link-down, target = \"gpu/0:gpu/" + peer + "\"}")
            .collect(Collectors.joining(",", "faults=[", "]"));
    assertThat(
            Runs.runFlows(flow, "cluster.preset=dgx1-p100", "recovery.detection=0", cut).timeUs())
        .isCloseTo(36e6 / 16e3, withinPercentage(1));
  }

  @Test
  void aLayeredAllReduceIsFasterThanEitherLayerAloneAllows() {
    // With inner links of 350 GB/s and outer ones of 300.
    Result result =
        Runs.run(
            NODE,
            "cluster.preset=scaleup-a",
            "cluster.gpus=32",
            "cluster.nvlink.link-speed=50GB/s");
    assertThat(result.workload().as(CollectiveReport.class).algorithm()).isEqualTo("layered");
    assertThat(result.workload().as(CollectiveReport.class).busbwGbs()).isBetween(550.0, 650.0);
  }

  @Test
  void planesAddUpAndTheLossOfOneCostsItsShare() {
    String flow = "0->100 start 0 size 20000000";
    String[] planes = {
      "cluster.planes=4",
      "cluster.link-speed=100Gbps",
      "recovery.detection=0",
      "recovery.convergence=0",
      "seed=1"
    };
    double wholeUs = Runs.runFlows(flow, planes).timeUs();
    assertThat(wholeUs).isCloseTo(Runs.runFlows(flow).timeUs(), withinPercentage(2));
    Topology topology = Runs.readFlows(flow, planes).cluster().topology();
    planes[4] =
        "faults=[{at = 0, type = switch-down, target = "
            + topology.name(topology.plugged(100, 2).peer())
            + "}]";
    assertThat(Runs.runFlows(flow, planes).timeUs() / wholeUs)
        .isCloseTo(4.0 / 3, withinPercentage(2));
  }

  @Test
  void aRailOnlyFabricChangesRailsOverNvLinkAtLittleCost() {
    String text =
        "cluster { preset = superpod-h100, gpus = 64 }, workload { type = collective, op ="
            + " all-to-all, size = 16MiB }, NCCL_PXN_DISABLE = 1";
    assertThat(Runs.run(text, "cluster.topology=rail-only").timeUs())
        .isCloseTo(Runs.run(text).timeUs(), withinPercentage(10));
  }

  @Test
  void aFlowBetweenSitesFillsALongLinkAndPaysItsRoundTrip() {
    assertThat(
            Runs.runFlows(
                    "0->40 start 0 size 100000000",
                    "cluster.preset=multi-dc",
                    "cluster.gpus=64",
                    "network.chunk=auto")
                .timeUs())
        .isCloseTo(2015 + 2 * 500, withinPercentage(1));
  }

  @Test
  void aCheckpointIsAsFastAsTheStorageAndLeavesTheFabricIdle() {
    String text =
        "cluster { preset = colossus, gpus = 128, front-end.nodes-per-storage = 8 }, workload {"
            + " type = flows, pattern = checkpoint, size = 8MB }";
    Result result = Runs.run(text);
    assertThat(result.timeUs())
        .isCloseTo(128 * 8e6 * (4096 + 82) / 4096 / (2 * 50e3), withinPercentage(2));
    assertThat(
            Runs.run(
                    text,
                    "faults=[{at = 0, type = switch-down, target {tier = leaf, fraction = 1}}]")
                .timeUs())
        .isEqualTo(result.timeUs());
  }

  @Test
  void aMachineInAFileOfItsOwnIsAPresetLikeAnyOther(@TempDir Path folder) throws IOException {
    Files.copy(Runs.ROOT.resolve("examples/my-machine.conf"), folder.resolve("mine.conf"));
    Scenario scenario =
        ScenarioReader.read(
            Files.writeString(
                folder.resolve("s.conf"), "cluster { preset = mine.conf, gpus = 24 }\n" + NODE),
            List.of("workload.size=8MiB"));
    assertThat(scenario.warnings()).isEmpty();
    assertThat(scenario.cluster().preset()).isEqualTo("hexagon");
    assertThat(scenario.cluster().topology().nodes()).isEqualTo(4);
    // The saved scenario needs the file no more.
    assertThat(Runs.run(scenario.source().text()).status()).isEqualTo("completed");
  }

  @Test
  void streamsTakeAboutAsLongWithoutTheirShortcutOnNvLink() {
    String text =
        "cluster { preset = superpod-h100, gpus = 64 }, network.chunk = 32KiB, workload { type ="
            + " collective, op = all-reduce, size = 32MiB, algorithm = tree }";
    Result coarse = Runs.run(text);
    Result fine = Runs.run(text, "engine.shortcuts=off");
    assertThat(fine.engine().chunkHops()).isGreaterThan(coarse.engine().chunkHops());
    assertThat(coarse.timeUs()).isCloseTo(fine.timeUs(), withinPercentage(5));
  }
}
