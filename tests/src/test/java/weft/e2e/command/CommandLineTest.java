package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.catalogue.Presets;
import weft.e2e.support.Cli;
import weft.e2e.support.Manual;
import weft.e2e.support.Runs;

class CommandLineTest {
  @TempDir private Path folder;

  @Test
  void theReadmesFirstCommandPrintsAnAllReduce() throws Exception {
    String command = Manual.commands("README.md").get(0);
    Cli cli = Cli.process(folder, command.substring("./weft ".length()).replaceFirst(" *#.*", ""));
    assertThat(cli.status()).isZero();
    assertThat(cli.out()).contains("all-reduce", "completed", "busbw");
    assertThat(cli.out().lines()).containsSubsequence(Manual.opening("README.md").output());
  }

  @Test
  void aRunFolderReplaysToTheSameResultAndIsNeverOverwritten() throws Exception {
    Files.writeString(folder.resolve("f.cm"), Runs.incast(1, 3, 100_000));
    Files.writeString(
        folder.resolve("s.conf"),
        "cluster { preset = fat-tree, gpus = 16 }, workload { type = flows, file = f.cm }");
    Cli first = Cli.weft(folder, "run s.conf --json --out runs/a");
    Files.delete(folder.resolve("f.cm"));
    assertThat(folder.resolve("runs/a/result.json")).hasContent(first.out());
    assertThat(Files.readAllLines(folder.resolve("runs/a/flows.csv")))
        .hasSize(4)
        .startsWith("src,dst,bytes,start_us,fct_us");
    assertThat(folder.resolve("runs/a/ports.csv")).content().contains("gpu/1,0,leaf/0,101600,0,0");
    assertThat(Cli.weft(folder, "run runs/a/scenario.conf --json").outsideEngine())
        .isEqualTo(first.outsideEngine());
    assertThat(Cli.weft(folder, "run examples/all-reduce.conf --out runs/a").status()).isEqualTo(2);
    assertThat(folder.resolve("runs/a/result.json")).hasContent(first.out());
  }

  @Test
  void topoCountsASuperPod() throws Exception {
    JsonNode topo =
        Cli.weft(folder, "topo examples/all-reduce.conf --json --set cluster.gpus=1024").json();
    assertThat(topo.get("devices").toString())
        .isEqualTo("{\"nvswitch\":512,\"leaf\":32,\"spine\":16,\"core\":0,\"ocs\":0}");
    assertThat(
            Stream.of("gpus", "switches", "links", "bisection_gbs", "diameter_hops")
                .map(field -> topo.get(field).asInt()))
        .containsExactly(1024, 48, 2048, 25600, 4);
    assertThat(List.of("power_kw", "capex_usd")).allMatch(field -> topo.get(field).asDouble() > 0);
  }

  @Test
  void presetsAreListed() throws Exception {
    assertThat(Cli.weft(folder, "presets").out().lines().map(line -> line.split(" ")[0]))
        .containsExactlyElementsOf(Presets.NAMES);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "run absent.conf | absent.conf: no such file",
        "run examples/all-reduce.conf --set netwrok.chunk=4KiB | did you mean \"network.chunk\"?",
        "run examples/all-reduce.conf --set workload.op=all-gather --set workload.algorithm=tree |"
            + " tree cannot carry out all-gather",
        "run examples/all-reduce.conf --threads 0 | it must be from 1",
        "run examples/all-reduce.conf --jsno | did you mean \"--json\"?",
        "run examples/colossus.conf --set cluster.gpus=1048576 | of memory",
        "report examples/extension | this is no run folder",
        "init --preset h100 | is not one of fat-tree",
        "run examples/permutation.conf --set cluster.gpus=100000 --set workload.pattern=all-to-all"
            + " | of memory"
      })
  void badInputGetsOneLineAndStatusTwo(String arguments, String message) throws Exception {
    Cli cli = Cli.weft(folder, arguments);
    assertThat(cli.status()).isEqualTo(2);
    assertThat(cli.out()).isEmpty();
    assertThat(cli.err()).contains(message).hasLineCount(1);
  }

  @Test
  void theProcessEndsWithTheStatusOfABadInput() throws Exception {
    Cli cli = Cli.process(folder, "init colossus");

    assertThat(cli.status()).isEqualTo(2);
    assertThat(cli.out()).isEmpty();
    assertThat(cli.err()).contains("write --preset colossus").hasLineCount(1);
  }

  @Test
  void aFailedJobEndsWithStatusThreeAndStillHasItsResult() throws Exception {
    Cli cli = Cli.weft(folder, "run examples/node-failure.conf --out run");
    assertThat(cli.status()).isEqualTo(3);
    assertThat(cli.out()).contains("failed after 10 min", "node/2 went down at 5 ms");
    assertThat(Cli.weft(folder, "run run/scenario.conf --json").out())
        .contains(
            new ObjectMapper()
                .readTree(folder.resolve("run/result.json").toFile())
                .get("digest")
                .asText());
  }

  @Test
  void aBaselineGivesTheSlowdown() throws Exception {
    assertThat(Cli.weft(folder, "run examples/straggler.conf --baseline").out())
        .containsPattern("without the faults; slowdown [12]\\.\\d\\dx");
  }
}
