package weft.e2e.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.e2e.support.Cli;
import weft.output.chart.Chart;
import weft.output.chart.Figures;
import weft.output.chart.Units;

class RankingsTest {
  private static final String TWO_JOBS =
"""
cluster { preset = superpod-h100, gpus = 64, radix = 16, rails = 1, tiers = 2 }
jobs = [
  { name = short, gpus = 16, workload { type = collective, op = all-to-all, size = 32MiB } }
  { name = long, gpus = 8, workload { type = collective, op = all-reduce, size = 1MiB, compute = 50ms } }
]
""";
  private static final String LAYOUTS =
"""
cluster { preset = superpod-h100, gpus = 16, gpu-memory = 500MB }
workload { type = training, sequence = 512, micro-batches = 2, zero = 0, model { layers = 4, hidden = 1024, heads = 8, vocab = 1024 } }
""";

  @TempDir private Path folder;

  @Test
  void aMarginIsThatOfTheJobWhichIsHitWorst() throws IOException {
    JsonNode found = call(TWO_JOBS, "weakest --tier spine --until 1.02 --json").json();
    assertThat(found.at("/margins/0/count").asInt()).isEqualTo(1);
    assertThat(found.at("/failures/0/slowdown").asDouble())
        .isGreaterThan(1.05)
        .isEqualTo(found.at("/failures/0/jobs/short").asDouble());
    assertThat(found.at("/failures/0/jobs/long").asDouble()).isEqualTo(1);
  }

  @Test
  void aSweepShowsEachJobAndJudgesByTheWorst() throws IOException {
    String sweep = "sweep --out kept --vary cluster.oversubscription=1,3";
    JsonNode rows = call(TWO_JOBS, sweep + " --json").json().get("runs");
    assertThat(rows.at("/1/time_us")).isEqualTo(rows.at("/0/time_us"));
    assertThat(rows.at("/1/of_best").asDouble()).isGreaterThan(1.5);
    assertThat(rows.at("/0/cost_front").asBoolean()).isTrue();
    assertThat(call(TWO_JOBS, sweep).out()).contains("\"short\"", "\"long\"", "hit worst");
  }

  @Test
  void whatCannotRunIsARowThatSaysWhyAndNeverBest() throws IOException {
    String sweep =
        "sweep --out kept --vary workload.tp=1,3,4,8 --columns"
            + " training.bubble_s,network.chunk_bytes";
    JsonNode rows = call(LAYOUTS, sweep + " --json").succeeded().json().get("runs");
    assertThat(rows)
        .extracting(row -> row.get("status").asText())
        .containsExactly("does-not-fit", "invalid", "completed", "completed");
    assertThat(rows)
        .extracting(row -> row.get("cost_front").asBoolean())
        .containsExactly(false, false, true, false);
    assertThat(rows.at("/0/result/training/tokens_per_s").asDouble())
        .isGreaterThan(rows.at("/2/result/training/tokens_per_s").asDouble());
    assertThat(rows.at("/3/of_best").asDouble())
        .as("steps of other sizes count by their tokens")
        .isCloseTo(
            rows.at("/2/result/training/tokens_per_s").asDouble()
                / rows.at("/3/result/training/tokens_per_s").asDouble(),
            within(1e-6));
    assertThat(call(LAYOUTS, sweep).out())
        .contains("MFU", "memory", "training.bubble_s", "1: it needs about", "3 does not divide");
    assertThat(Files.readAllLines(folder.resolve("kept/sweep.csv")).get(0))
        .endsWith("training.bubble_s,network.chunk_bytes");
    assertThat(
            Cli.weft(
                    folder,
                    "compare " + rows.at("/0/run").asText() + " " + rows.at("/2/run").asText())
                .out())
        .containsPattern("status +does-not-fit +completed")
        .containsPattern("of best +- +1.00x");
    assertThat(call(LAYOUTS, sweep + ",training.mfuu").err())
        .contains("did you mean \"training.mfu\"");
  }

  @Test
  void aServingRunThatFailsRequestsIsNeverBest() throws IOException {
    JsonNode rows =
        call(
                "cluster { preset = superpod-h100, gpus = 1 }, workload { type = serving, model ="
                    + " llama3-8b, max-batch = 1, requests { count = 8, prompt = 512, output = 64 }"
                    + " }",
                "sweep --out kept --json --vary workload.requests.timeout=1s,1min --vary"
                    + " workload.model=llama3-8b,llama3-405b")
            .json()
            .get("runs");
    assertThat(rows)
        .extracting(row -> row.get("status").asText() + " " + row.get("cost_front"))
        .containsExactly(
            "fails-requests false", "does-not-fit false", "completed true", "does-not-fit false");
  }

  @Test
  void aKeyWithoutEffectIsRefusedOrNamed() throws IOException {
    Cli sweep = call(LAYOUTS, "sweep --out kept --vary cluster.ocs.ports=64,128");
    assertThat(sweep.status()).isEqualTo(2);
    assertThat(sweep.err()).contains("cluster.ocs.ports", "no effect");
    assertThat(call(LAYOUTS + "cluster.ocs.ports = 64", "topo").err())
        .contains("cluster.ocs.ports has no effect");
    assertThat(call(LAYOUTS + "campaign.duration = 1d", "run").err())
        .contains("campaign block has no effect on weft run");
    assertThat(call(LAYOUTS, "sweep --out kept --vary recovery.retries=1,2").err())
        .contains("\"recovery.retries\" changed nothing");
  }

  @ParameterizedTest
  @ValueSource(strings = {"campaign.spares=0,4", "recovery.policy=restart,shrink"})
  void aCampaignIsSweptByItsGoodput(String axis) throws IOException {
    JsonNode rows =
        call(
                LAYOUTS
                    + "workload.tp = 8, campaign { duration = 300d, seeds = 20, failures-per-year {"
                    + " gpu = 2, network = 0 } }",
                "sweep --out kept --json --vary " + axis)
            .succeeded()
            .json()
            .get("runs");
    double[] goodputs = {
      rows.at("/0/campaign/goodput").asDouble(), rows.at("/1/campaign/goodput").asDouble()
    };
    assertThat(goodputs[1]).isGreaterThan(goodputs[0] + 0.02);
    assertThat(rows.at("/0/of_best").asDouble()).isCloseTo(goodputs[1] / goodputs[0], within(1e-6));
  }

  @Test
  void aSweepRemovesWhatAKilledOneLeftHalfWritten() throws IOException {
    call(LAYOUTS, "sweep --out kept --vary workload.tp=4,8").succeeded();
    Path draft =
        Files.createDirectory(
            folder.resolve("kept/runs/.01234567-89ab-cdef-0123-456789abcdef.weft"));
    Files.writeString(draft.resolve("result.json"), "{");
    call(LAYOUTS, "sweep --out kept --vary workload.tp=4,8").succeeded();
    assertThat(folder.resolve("kept/runs").toFile().list()).hasSize(2);
  }

  @Test
  void everyOneOfManyClosePointsHasALabelOfItsOwn() {
    String svg =
        Figures.of(
            Chart.linear(
                "",
                Units.MICROS,
                Units.MICROS,
                List.of(
                    new Chart.Series(
                        "",
                        Chart.Style.DOTS,
                        IntStream.range(10, 22)
                            .mapToObj(at -> new Chart.Point(1000 + at, 1000, "p" + at))
                            .toList()))));
    List<double[]> places =
        Pattern.compile("<text x='([\\d.]+)' y='([\\d.]+)'[^>]*>p\\d\\d<")
            .matcher(svg)
            .results()
            .map(
                found ->
                    new double[] {
                      Double.parseDouble(found.group(1)), Double.parseDouble(found.group(2))
                    })
            .toList();
    assertThat(places)
        .hasSize(12)
        .allSatisfy(
            one ->
                assertThat(places)
                    .filteredOn(
                        other ->
                            Math.abs(one[0] - other[0]) < 15 && Math.abs(one[1] - other[1]) < 8)
                    .hasSize(1));
  }

  private Cli call(String scenario, String command) throws IOException {
    return Cli.weft(
        folder, command + " " + Files.writeString(folder.resolve("scenario.conf"), scenario));
  }
}
