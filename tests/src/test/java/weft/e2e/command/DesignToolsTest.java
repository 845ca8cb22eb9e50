package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.xml.sax.InputSource;
import weft.analysis.result.Result;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;
import weft.experiment.calibration.CollectiveTimer;
import weft.experiment.study.OcsStudy;
import weft.experiment.study.ScaleUpStudy;
import weft.experiment.sweep.Design;
import weft.experiment.sweep.DesignCsv;
import weft.experiment.sweep.DesignPlot;
import weft.experiment.sweep.Designs;
import weft.output.drawing.ClusterDrawing;
import weft.topology.Topology;

class DesignToolsTest {
  private static final String SWEEP =
      "sweep examples/all-reduce.conf --set workload.size=4MiB --out kept --vary"
          + " cluster.preset=superpod-a100,superpod-h100,superpod-h200";

  @TempDir private Path folder;

  @Test
  void aSweepGivesEveryCombinationResumesAndItsRunsCompare() throws Exception {
    Cli first = Cli.weft(folder, SWEEP + " --json");
    List<JsonNode> rows = Lists.newArrayList(first.json().get("runs"));
    assertThat(rows.get(1).at("/result/digest").asText())
        .isEqualTo(Runs.example("all-reduce", "workload.size=4MiB").digest());
    // The A100s are slower and cheaper.
    assertThat(rows).allMatch(row -> row.get("cost_front").asBoolean());

    Cli second = Cli.weft(folder, SWEEP + " --vary cluster.nvlink.links=[4,4,5,5],[1,1,1,1]");
    assertThat(second.err()).contains("4 of 6 runs were new");
    assertThat(second.out().lines()).hasSize(8).last().asString().startsWith("front: ");
    assertThat(Files.readAllLines(folder.resolve("kept/sweep.csv")))
        .hasSize(7)
        .anyMatch(line -> line.startsWith("superpod-h100,\"[1,1,1,1]\",completed"));
    assertThat(texts(Files.readString(folder.resolve("kept/sweep.svg"))))
        .contains("Pareto front", "Time against power");

    Cli compared =
        Cli.weft(
            folder,
            "compare " + rows.get(1).get("run").asText() + " " + rows.get(2).get("run").asText());
    assertThat(compared.out())
        .containsPattern("cluster.gpu-models +\\[h100] +\\[h200]")
        .doesNotContain("cluster.gpus ");
  }

  @Test
  void aSweepOfWhichNothingCanRunIsRefused() throws Exception {
    Cli cli = Cli.weft(folder, SWEEP + " --vary cluster.gpus=20000,30000");
    assertThat(cli.status()).isEqualTo(2);
    assertThat(cli.err().lines())
        .singleElement()
        .asString()
        .contains("cluster.gpus=20000", "at most 16,384");
    assertThat(folder.resolve("kept")).doesNotExist();
  }

  @Test
  void theFrontHasWhatNothingBeatsAndUsersTextStaysText() throws Exception {
    Function<Integer, Result> taking =
        megabytes -> Runs.runFlows("0->1 start 0 size " + megabytes + "000000");
    Designs designs =
        new Designs(
            List.of(
                new Design(
                    "=slow<&", Map.of("k", "@a"), taking.apply(3), new Design.Ratings(9, 1, 0)),
                new Design("beaten", Map.of(), taking.apply(2), new Design.Ratings(1, 7, 0)),
                new Design("fast", Map.of(), taking.apply(1), new Design.Ratings(5, 7, 0)),
                new Design(
                    "failed",
                    Map.of(),
                    Runs.runFlows(
                        "0->1 start 0 size 9", "faults=[{at=0,type=gpu-down,target=gpu/1}]"),
                    new Design.Ratings(0, 0, 0))));
    assertThat(designs.rows().runs())
        .extracting(Designs.Row::costFront)
        .containsExactly(true, false, true, false);
    assertThat(designs.rows().runs())
        .extracting(Designs.Row::powerFront)
        .containsExactly(false, true, true, false);
    assertThat(new DesignCsv(designs).text()).contains("'=slow", "'@a");
    assertThat(texts(new DesignPlot(designs).svg(Design::run))).contains("=slow<&");
  }

  @ParameterizedTest
  @MethodSource("weft.e2e.network.MachineRunsTest#presets")
  void aDrawingStaysSmallAtAnySize(String preset) throws Exception {
    for (String gpus : List.of("gpus = 1", "gpus = 9", "")) {
      Topology topology =
          Runs.read(
                  "cluster { preset = "
                      + preset
                      + ", "
                      + gpus
                      + " }, workload { type = collective, op = reduce, size = 8 }",
                  List.of())
              .cluster()
              .withFrontEnd()
              .topology();
      String svg = ClusterDrawing.of(topology, preset, "");
      assertThat(texts(svg)).contains(preset);
      assertThat(svg).hasSizeLessThan(120_000).doesNotContain("NaN", "Infinity");
    }
  }

  @Test
  void theStudiesNameWinnersWithTheirMarginsAndJudgeEachClaim() {
    StringBuilder out = new StringBuilder();
    ScaleUpStudy.run(
        new CollectiveTimer(Runs.pool()),
        List.of(16),
        List.of("workload.size=16MiB", "network.chunk=1MiB"),
        out::append);
    assertThat(out.toString())
        .contains("At equal power: 192 W", "At equal cost")
        .containsPattern("16 +all-to-all +[A-D] .*x\\d+\\.\\d+ [A-D]");
    OcsStudy.run(
        new CollectiveTimer(Runs.pool()),
        128,
        List.of("recovery.watchdog=1s", "recovery.restart=5s"),
        out::append);
    assertThat(out.toString())
        .containsPattern("under 1 us +no")
        .containsPattern("diameter under 10 +yes +8 hops")
        .containsPattern("under 10 s +yes")
        .containsPattern("PCIe fallback +no");
  }

  private static String texts(String svg) throws Exception {
    return DocumentBuilderFactory.newInstance()
        .newDocumentBuilder()
        .parse(new InputSource(new StringReader(svg)))
        .getDocumentElement()
        .getTextContent();
  }
}
