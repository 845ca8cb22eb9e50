package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.fault.FaultType;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.output.drawing.ClusterDrawing;
import weft.output.text.Datasheet;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.Scenario;
import weft.traffic.Flow;
import weft.workload.flow.FlowSpec;

class ImportedClusterTest {
  private static final String ALL_REDUCE =
      "workload { type = collective, op = all-reduce, size = 256KiB }";

  /** Two ways from host 0 to host 1: straight between their switches, and round by a third. */
  private static final String TRIANGLE =
      """
      5 3 5
      2 3 4
      0 2 100Gbps 0.001ms 0
      1 3 100Gbps 1000ns 0
      2 3 25Gbps 5us 0
      2 4 100Gbps 1us 0
      4 3 100Gbps 1us 0
      """;

  private static final String SLURM =
      """
      # two leaves under two spines
      SwitchName=leaf1 Nodes=gpu[001-002,005] LinkSpeed=900
      SwitchName=leaf2 Nodes=gpu003,gpu004
      SwitchName=top1 Switches=leaf[1-2]
      SwitchName=top2 Switches=leaf[1-2]
      """;

  @ParameterizedTest
  @CsvSource({
    "htsim/fat_tree_1024.topo, htsim, 1024, 320",
    "htsim/leaf_spine_tiny.topo, htsim, 32, 6",
    "hpcc/fat.txt, hpcc, 320, 56",
    "hpcc/topology.txt, hpcc, 65, 1",
    "ibnetdiscover/example.out, ibnetdiscover, 552, 40"
  })
  void everySampleHasItsDevicesAndRunsAlikeOnAnyThreads(
      String file, String format, int gpus, int switches) {
    Scenario scenario = read(format, TextFile.read(Runs.sharedData(file), 8).text(), ALL_REDUCE);
    assertThat(scenario.cluster().topology().gpus()).isEqualTo(gpus);
    assertThat(Datasheet.of(scenario.cluster()).switches()).isEqualTo(switches);
    Result result = Runs.finish(scenario, 1).result();
    assertThat(result.status()).isEqualTo("completed");
    assertThat(Runs.finish(scenario, 3).result().digest()).isEqualTo(result.digest());
    assertThat(ClusterDrawing.of(scenario.cluster().topology(), file, "")).hasSizeLessThan(120_000);
  }

  @Test
  void htsimsFatTreeIsThePresetAtItsSpeed() {
    String flows = "workload { type = flows, pattern = incast, size = 20kB }";
    Result imported =
        Runs.finish(
                read(
                    "htsim",
                    TextFile.read(Runs.sharedData("htsim/fat_tree_1024.topo"), 8).text(),
                    flows),
                1)
            .result();
    Result preset =
        Runs.run("cluster { preset = fat-tree, gpus = 1024, link-speed = 100Gbps }\n" + flows);
    assertThat(imported.timeUs()).isCloseTo(preset.timeUs(), withinPercentage(1));
    assertThat(imported.engine().chunkHops()).isEqualTo(preset.engine().chunkHops());
  }

  @Test
  void hpccsFlowsUseItsNumbersAndOnlyTheCountedLines() {
    Scenario scenario =
        read(
            "hpcc",
            TextFile.read(Runs.sharedData("hpcc/topology.txt"), 8).text(),
            "workload { type = flows, file = flows, format = hpcc }",
            new TextFile("flows", TextFile.read(Runs.sharedData("hpcc/flow.txt"), 8).text()));
    assertThat(scenario.warnings()).anyMatch(warning -> warning.contains("only the 2 flows"));
    assertThat(((FlowSpec) scenario.workload()).among().apply(65).flow(1))
        .extracting(Flow::src, Flow::dst)
        .containsExactly(2, 0);
    // Two flows of 200 MB share one link of 100 Gb/s, from 2 s on.
    assertThat(Runs.finish(scenario, 1).result().timeUs() - 2e6)
        .isCloseTo(4e8 * 4160 / 4096 / 12.5e3, withinPercentage(1));
  }

  @Test
  void eachLinkHasItsOwnSpeedAndLatencyAndErrors() {
    String flow = "workload { type = flows, pattern = incast, size = 4096000 }";
    assertThat(Runs.finish(read("hpcc", TRIANGLE, flow), 1).result().timeUs())
        .isCloseTo(4160e3 / 3125 + 2 * 7, withinPercentage(0.2));
    Result lossy =
        Runs.finish(
                read(
                    "hpcc",
                    TRIANGLE.replace("5us 0", "5us 0.05"),
                    flow + ", recovery.retransmission = selective-repeat"),
                1)
            .result();
    assertThat((double) lossy.bytes().dropped()).isCloseTo(0.05 * 4096000, withinPercentage(35));
  }

  @Test
  void withoutSwitchesGpusForwardAndRepeatedPairsAreParallel() {
    String line =
        "3 0 4\n\n0 1 100Gbps 1us 0\n1 0 100Gbps 1us 0\n1 2 100Gbps 1us 0\n1 2 100Gbps 1us 0\n";
    Scenario scenario =
        read(
            "hpcc",
            line,
            "workload { type = flows, file = t.csv }",
            new TextFile("t.csv", "src,dst,bytes,start_us\n0,2,4096000,10\n"));
    assertThat(Runs.finish(scenario, 1).result().timeUs())
        .isCloseTo(10 + 4160e3 / 25e3 + 4, withinPercentage(0.5));
  }

  @Test
  void aSimAiServerKeepsItsNvLinksAndADualHomedGpuSurvivesALeaf() {
    String links =
        IntStream.range(0, 4)
            .mapToObj(
                gpu ->
                    gpu
                        + " "
                        + (4 + gpu / 2)
                        + " 2880Gbps 0.000025ms 0\n"
                        + gpu
                        + " 6 200Gbps 0.0005ms 0\n"
                        + gpu
                        + " 7 200Gbps 0.0005ms 0\n")
            .collect(Collectors.joining());
    Scenario scenario =
        read(
            "simai",
            "9 2 2 3 14 H800\n4 5 6 7 8\n"
                + links
                + "6 8 400Gbps 0.0005ms 0\n7 8 400Gbps 0.0005ms 0\n",
            ALL_REDUCE
                + "\n"
                + "recovery { detection = 0, convergence = 0 }, faults = [{ at = 0, type ="
                + " switch-down, target = 6 }]");
    Datasheet sheet = Datasheet.of(scenario.cluster());
    assertThat(
            List.of(
                sheet.nodes(),
                sheet.devices().get("nvswitch"),
                sheet.devices().get("leaf"),
                sheet.devices().get("spine")))
        .containsExactly(2, 2, 2, 1);
    assertThat(scenario.cluster().nvlink().orElseThrow().payloadRate(1).gigabytesPerSecond())
        .isEqualTo(360);
    Result result = Runs.finish(scenario, 2).result();
    assertThat(result.status()).isEqualTo("completed");
    assertThat(result.bytes().dropped()).isZero();
  }

  @Test
  void slurmsHostsAreNodesAndItsLinksComeFromThePreset() {
    ClusterSpec cluster = read("slurm", SLURM, ALL_REDUCE).cluster();
    assertThat(Datasheet.of(cluster))
        .extracting(
            Datasheet::gpus, Datasheet::switches, Datasheet::links, Datasheet::oversubscription)
        .containsExactly(40, 4L, 80L, 1.0);
    assertThat(cluster.targets().named(FaultType.NODE_DOWN, "GPU005").gpus())
        .containsExactly(16, 17, 18, 19, 20, 21, 22, 23);
    assertThat(cluster.targets().named(FaultType.LINK_DOWN, "leaf2:top1").cables()).hasSize(8);
    assertThat(
            Datasheet.of(
                read(
                        "slurm",
                        "BlockName=a Nodes=n[01-18]\nBlockName=b Nodes=n[19-36]\nBlockSizes=18\n",
                        ALL_REDUCE)
                    .cluster()))
        .extracting(Datasheet::gpus, Datasheet::nodes)
        .containsExactly(144, 2);
  }

  @Test
  void anInfiniBandFabricTakesFaultsByItsOwnNamesAndReroutes() {
    Scenario scenario =
        read(
            "ibnetdiscover",
            TextFile.read(Runs.sharedData("ibnetdiscover/example.out"), 8).text(),
            ALL_REDUCE
                + """

                recovery { detection = 0, convergence = 0 }
                faults = [{ at = 0, type = switch-down, target = A10-P1-IBSPINE-01 }
                  { at = 0, type = link-down, target = "MF0;A09-P1-IBLEAF-04-04:MQM9701/U1:B10-P1-IBSPINE-09" }
                  { at = 0, type = gpu-slow, to = 0.5, target = a08-p1-dgx-04-c01 }]\
                """);
    assertThat(scenario.faults().get(0).target().name()).isEqualTo("A10-P1-IBSPINE-01");
    assertThat(scenario.faults().get(2).target().gpus()).hasSize(4);
    Result result = Runs.finish(scenario, 2).result();
    assertThat(result.status()).isEqualTo("completed");
    assertThat(result.bytes().dropped()).isZero();
  }

  @Test
  void filesAsPeopleSaveThemReadAsTheCleanOnes() {
    Map.of("hpcc", TRIANGLE, "slurm", SLURM)
        .forEach(
            (format, clean) -> {
              String saved =
                  "Our cluster, May\r\n\r\n"
                      + clean
                          .replace(" ", " \t")
                          .replace("\n", "\r\n\r\n")
                          .toUpperCase(Locale.ROOT)
                          .replace("GBPS", "Gbps");
              assertThat(Datasheet.of(read(format, saved, ALL_REDUCE).cluster()))
                  .isEqualTo(Datasheet.of(read(format, clean, ALL_REDUCE).cluster()));
            });
    assertThat(
            Stream.of(
                    "src,dst,bytes,start_us\n0,1,5000,2.5\n",
                    "Flows;;;;\r\n\r\n"
                        + "Start_US;Note;\"SRC\";dst;bytes\r\n"
                        + "2.5;\"a;b\";gpu/0; 1 ;5000\r\n"
                        + ";;;;\r\n")
                .map(
                    table ->
                        Runs.finish(
                                read(
                                    "hpcc",
                                    TRIANGLE,
                                    "workload { type = flows, file = t.csv }",
                                    new TextFile("t.csv", table)),
                                1)
                            .result()
                            .digest())
                .distinct())
        .hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "hpcc | 3 1 2~2~0 2 100Gbps 1us 0 | ends before link 2 of the 2",
        "hpcc | 3 1 2~2~0 2 100Gbps 1us 0~1 7 100Gbps 1us 0 | cluster:4: a node: \"7\" is outside",
        "hpcc | 3 1 2~2~0 2 100Gbps 1us 0~1 2 100 1us 0 | cluster:4: the rate",
        "hpcc | 4 2 2~2 3~0 2 100Gbps 1us 0~1 3 100Gbps 1us 0 | no switches lead from the switch"
            + " \"2\" to \"1\"",
        "hpcc | 18 8 1 9 24 H100 | set cluster.format = simai",
        "htsim | Nodes 32~Tiers 2~Podsize 32~Tier 0~Radix_Dwn 8 | did you mean \"radix_down\"",
        "htsim | Nodes 32~Tiers 2~Podsize 32~Tier 0~Radix_Down 8 | radix_up is missing for tier 0",
        "slurm | SwitchName=a Switches=b~SwitchName=z Nodes=n1 | the switch \"b\" is not defined",
        "slurm | SwitchName=a Nodes=n1~SwitchName=b Switches=a,c~SwitchName=c Switches=b | in a"
            + " circle",
        "slurm | SwitchName=a Nodes=n[9-1] | is not a list of names",
        "slurm | SwitchName=a Nodes=n[1-999999][1-999999] | over the limit",
        "ibnetdiscover | Switch 65 \"S-2c5eab0300b87b40\"~[1] \"H-e09d7303007a4bd8\"[1] |"
            + " cluster:2: this leads to h-e09d7303007a4bd8, which the file does not describe",
        "ibnetdiscover | nothing here | no GPUs were found"
      })
  void aBadFileIsRefusedWithItsLineAndCause(String format, String lines, String cause) {
    assertThatThrownBy(() -> read(format, lines.replace("~", "\n"), ALL_REDUCE))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }

  private static Scenario read(String format, String cluster, String rest, TextFile... more) {
    return Runs.read(
        "cluster { file = cluster, format = " + format + " }\n" + rest,
        Stream.concat(Stream.of(new TextFile("cluster", cluster)), Stream.of(more)).toList());
  }
}
