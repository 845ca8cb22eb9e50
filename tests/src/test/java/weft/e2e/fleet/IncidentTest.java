package weft.e2e.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.InstanceOfAssertFactories.DOUBLE;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.input.TextFile;
import weft.output.text.Summary;
import weft.scenario.spec.Scenario;

/** A real fabric, in its operator's own words and as it is this morning. */
class IncidentTest {
  private static final Path SAMPLES = Runs.ROOT.resolve("tests/src/test/resources/samples");
  private static final String TWO_LEAVES =
      "cluster { file = fabric, format = ibnetdiscover }, workload { type = collective, op ="
          + " all-reduce, size = 4MiB }";

  @TempDir private Path folder;

  @Test
  void theSlowNicOfTheRealDumpIsRepairedFirst() {
    Scenario scenario =
        real(
            "jobs = [{ gpus = 512, workload { type = collective, op = all-reduce, size = 64MiB }"
                + " }], cluster.state.file = s.csv",
            new TextFile(
                "s.csv",
                """
                device,port,state,speed,ber
                A09-P1-IBLEAF-04-04,35,down,,
                a08-p1-dgx-04-c01 mlx5_5,1,up,100Gbps,
                A09-P1-IBLEAF-04-04,36,,,1e-8
                """));
    Result result = Runs.complete(scenario);
    assertThat(result.repairs()).hasSize(3);
    assertThat(Summary.of(scenario, result))
        .containsPattern(
            "Repair 1 +a08-p1-dgx-04-c01 mlx5_5\\[1]:A09-P1-IBLEAF-04-04\\[1]: at 100 Gb/s")
        .doesNotContainPattern("(gpu|leaf|spine)/\\d");
  }

  @Test
  void racksComeFromAPatternAndAreNeverGuessed() {
    String job = "workload { type = collective, op = all-reduce, size = 1MiB }, ";
    assertThat(real(job + "cluster.domains.pattern = \"%-c*\"").cluster().topology().nodes())
        .isEqualTo(8);
    assertThatThrownBy(() -> real(job + "cluster.preset = gb200-nvl72"))
        .hasMessageContaining("cluster.domains.pattern");
    assertThat(real(job + "seed = 1").warnings())
        .anyMatch(warning -> warning.contains("NVLink domain by itself"));
  }

  @Test
  void everyTableAndTheReportHaveTheOperatorsNames() throws IOException {
    Cli.weft(folder, "run examples/incident.conf --out run").succeeded();
    for (String file :
        List.of("ports.csv", "ranks.csv", "repairs.csv", "result.json", "report.html")) {
      assertThat(Files.readString(folder.resolve("run/" + file)))
          .as(file)
          .contains("gpu06")
          .doesNotContainPattern("(gpu|leaf|spine)/\\d");
    }
    assertThat(Files.readString(folder.resolve("run/ports.csv")))
        .contains("ib-leaf-01,33,ib-spine-01");
    assertThat(Cli.weft(folder, "run run/scenario.conf --json").json().get("digest"))
        .isEqualTo(
            new ObjectMapper().readTree(folder.resolve("run/result.json").toFile()).get("digest"));
  }

  @Test
  void aPortIsATargetAndAWrongOneNamesNoOtherSwitch() {
    String fault = "faults=[{at=0,type=link-down,target=\"leaf1[%d]\"}]";
    assertThat(twoLeaves("", fault.formatted(3)).faults().get(0).target().name())
        .isEqualTo("leaf1[3]:spine1[1]");
    assertThatThrownBy(() -> twoLeaves("", fault.formatted(9)))
        .hasMessageEndingWith("leaf1 has no link at port 9; it has links at 1-3");
  }

  @Test
  void anEmptyExportIsNotAHealthyFabric() {
    assertThatThrownBy(
            () -> twoLeaves("\n", "cluster.state.file=state", "cluster.state.format=iblinkinfo"))
        .hasMessageContaining("no ports were found");
  }

  @ParameterizedTest
  @CsvSource({"iblinkinfo.txt, iblinkinfo, 1", "ibdiagnet2.db_csv, ibdiagnet, 2"})
  void theToolsOutputGivesTheNarrowLinkAndSkipsTheUnusedPort(
      String file, String format, int unhealthy) throws IOException {
    List<Fault> faults =
        twoLeaves(
                Files.readString(SAMPLES.resolve(file)),
                "cluster.state.file=state",
                "cluster.state.format=" + format)
            .faults();
    assertThat(faults).hasSize(unhealthy);
    assertThat(faults.get(0).target().name()).isEqualTo("host1 mlx5_0[1]:leaf1[1]");
    assertThat(faults.get(0).level()).isEqualTo(0.25);
  }

  @Test
  void wrongBitsSlowALinkThatRetriesAndLosePacketsOnOneThatDoesNot() {
    String state = "device,port,ber,raw_ber\nspine1,1,1e-6,\nspine1,2,,1e-6";
    assertThat(twoLeaves(state, "cluster.state.file=state", "cluster.state.format=csv").faults())
        .extracting(Fault::type)
        .containsExactly(FaultType.LINK_DEGRADE);
    assertThat(
            twoLeaves(
                    state,
                    "cluster.state.file=state",
                    "cluster.state.format=csv",
                    "cluster.state.link-retry=off")
                .faults())
        .singleElement()
        .extracting(Fault::level, DOUBLE)
        .isCloseTo(0.033, within(0.001));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "leaf9,1,down | leaf9",
        "leaf1,7,down | no link at port 7",
        "leaf1,1,broken | state"
      })
  void aBadRowGetsItsLine(String row, String cause) {
    assertThatThrownBy(
            () ->
                twoLeaves(
                    "device,port,state\n" + row,
                    "cluster.state.file=state",
                    "cluster.state.format=csv"))
        .hasMessageStartingWith("state:2: ")
        .hasMessageContaining(cause);
  }

  private static Scenario twoLeaves(String state, String... overrides) {
    return Runs.read(
        TWO_LEAVES,
        List.of(
            new TextFile(
                "fabric",
                TextFile.read(Runs.ROOT.resolve("tests/pinned/files/two-leaves.txt"), 1).text()),
            new TextFile("state", state)),
        overrides);
  }

  private static Scenario real(String rest, TextFile... more) {
    return Runs.read(
        "cluster { file = dump, format = ibnetdiscover }\n" + rest,
        Lists.asList(
            new TextFile(
                "dump", TextFile.read(Runs.sharedData("ibnetdiscover/example.out"), 8).text()),
            more));
  }
}
