package weft.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.catalogue.Presets;
import weft.input.BadInputException;
import weft.scenario.keys.FaultKeys;
import weft.scenario.read.ScenarioReader;
import weft.scenario.read.ScenarioSchema;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.Scenario;
import weft.traffic.Operation;
import weft.units.Bytes;
import weft.workload.collective.CollectiveSpec;
import weft.workload.ping.PingKind;

class ScenarioReaderTest {
  private static final String CLEAN =
      """
      cluster { preset = superpod-h100, gpus = 64 }
      network { routing = ecmp }
      workload { type = collective, op = all-reduce, size = 1GiB }
      """;

  @TempDir private Path folder;

  @Test
  void overridesBeatTheFileAndTheFileBeatsThePreset() throws IOException {
    ClusterSpec cluster =
        read(CLEAN, "cluster.link-speed=100Gb/s", "cluster.oversubscription=2:1").cluster();
    assertThat(cluster.topology().gpus()).isEqualTo(64);
    assertThat(cluster.topology().oversubscription()).isEqualTo(2);
    assertThat(cluster.linkSpeed().gigabytesPerSecond()).isEqualTo(12.5);
    assertThat(cluster.nvlink().orElseThrow().linksPerGpu()).isEqualTo(18);
  }

  @Test
  void aFileAsPeopleSaveItReadsAsTheCleanOne() throws IOException {
    String expected = read(CLEAN).source().text();
    for (String text :
        List.of(
            "\uFEFF" + CLEAN,
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.replace(" ", "\t"),
            CLEAN.replace("cluster", "Cluster").replace("gpus", "GPUs"),
            CLEAN.replace("\n", "\n\n"))) {
      assertThat(read(text).source().text()).isEqualTo(expected);
    }
    assertThat(((CollectiveSpec) read(CLEAN.replace("all-reduce", "ALL_REDUCE")).workload()).op())
        .isEqualTo(Operation.ALL_REDUCE);
  }

  @Test
  void theResolvedTextReadsBackToItself() throws IOException {
    Files.writeString(folder.resolve("a b.cm"), "0->1 start 0 size 5");
    for (String preset : Presets.NAMES) {
      Scenario scenario =
          read("cluster.preset = " + preset + "\nworkload { type = flows, file = \"a b.cm\" }");
      Scenario again = ScenarioReader.read(scenario.source(), List.of());
      assertThat(again.source()).isEqualTo(scenario.source());
      assertThat(again.network()).isEqualTo(scenario.network());
      assertThat(again.warnings()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "network | netwrok | :2: unknown key \"netwrok.routing\"; did you mean"
            + " \"network.routing\"?",
        "routing = ecmp | link-speed = 1Gbps | did you mean \"cluster.link-speed\"?",
        "network { routing = ecmp } | network = ecmp | :2: \"network\" is a block",
        "gpus = 64 | link-latency = 5 | :1: cluster.link-latency: \"5\" has no unit",
        "gpus = 64 | link-speed = 400gb/s | could be bits or bytes",
        "gpus = 64 | gpus = 0 | outside the range 1 to 1,048,576",
        "gpus = 64 | gpus = 1.024 | not a whole number",
        "gpus = 64 | gpus = 1,024 | numbers without commas",
        "gpus = 64 | gpus = null | has no value",
        "gpus = 64 | gpus = 8, GPUS = 9 | written twice",
        "gpus = 64 | gpus = 20000 | at most 16,384 GPUs",
        "gpus = 64 | gpus = 4096, tiers = 2 | :1: impossible shape: 4,096 GPUs do not fit: 2 tiers"
            + " of 64-port switches can hold 2,048",
        "gpus = 64 | radix = 7 | must be even",
        "superpod-h100 | superpod-h10 | did you mean \"superpod-h100\"?",
        ", size = 1GiB | `` | \"workload.size\" is missing",
        "cluster { | My run\\ncluster { | begin a title or comment with #",
        "network { routing = ecmp } | include \"absent.conf\" | absent.conf: no such file",
        "network { routing = ecmp } | include \"s.conf\" | does a file include itself?",
        "network { routing = ecmp } | include classpath(\"x\") | only files can be included",
        "1GiB | ${nothing} | :3: Could not resolve substitution"
      })
  void badInputGetsOneLineWithItsCause(String good, String bad, String message) {
    assertThatThrownBy(() -> read(CLEAN.replace(good, bad.replace("\\n", "\n"))))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message)
        .message()
        .doesNotContain("\n");
  }

  @Test
  void endlessNestingIsRefused() {
    assertThatThrownBy(() -> read("a = " + "[".repeat(100_000)))
        .hasMessageContaining("nested too deeply");
  }

  @Test
  void aKeyWithoutEffectIsPointedOut() throws IOException {
    assertThat(read(CLEAN, "workload.pattern=incast").warnings())
        .singleElement()
        .asString()
        .contains("workload.pattern has no effect");
  }

  @Test
  void theManualListsEveryKey() throws IOException {
    StringBuilder pages = new StringBuilder();
    for (String page :
        List.of(
            "reference/scenarios",
            "reference/machines",
            "how-to/nccl",
            "how-to/faults",
            "how-to/energy",
            "how-to/imports",
            "how-to/incident",
            "how-to/maintenance",
            "how-to/training",
            "how-to/experts",
            "how-to/serving",
            "how-to/jobs",
            "how-to/campaigns")) {
      pages.append(
          Files.readString(Path.of(System.getProperty("weft.root"), "docs", page + ".md")));
    }
    String manual = pages.toString().toLowerCase(Locale.ROOT).replace('_', '-');
    assertThat(
            Stream.concat(ScenarioSchema.ALL.paths().stream(), FaultKeys.SCHEMA.paths().stream())
                .filter(path -> !path.equals(PingKind.BYTES.path())))
        .allSatisfy(
            path ->
                assertThat(manual)
                    .contains(
                        "`"
                            + path.replaceFirst(
                                "(power-w|cost-usd|pj-per-bit|usd-per-gbps|failures-per-year|repair-time)\\..*",
                                "$1")
                            + "`"));
  }

  private Scenario read(String text, String... overrides) throws IOException {
    return ScenarioReader.read(
        Files.writeString(folder.resolve("s.conf"), text), List.of(overrides));
  }

  @Test
  void dcqcnGetsABufferAboveItsMarksUnlessOneIsSet() throws IOException {
    String dcqcn =
        "cluster.preset = fat-tree, network.congestion-control = dcqcn, workload { type = flows,"
            + " pattern = incast, size = 1 }";
    Scenario scenario = read(dcqcn);
    assertThat(scenario.network().buffers().shared()).contains(new Bytes(32_000_000));
    assertThat(scenario.warnings()).singleElement().asString().contains("shared buffer");
    assertThat(ScenarioReader.read(scenario.source(), List.of()).network())
        .isEqualTo(scenario.network());
    assertThat(read(dcqcn, "network.pfc.xoff=1MB").network().buffers().shared()).isEmpty();
    assertThat(read(dcqcn, "network.pfc.xoff=1MB", "network.shared-buffer=9MB").warnings())
        .singleElement()
        .asString()
        .contains("xoff has no effect");
  }
}
