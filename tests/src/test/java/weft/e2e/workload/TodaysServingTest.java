package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.common.math.Quantiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;
import weft.experiment.run.ScenarioRunner;
import weft.input.TextFile;
import weft.validation.ServingCase;
import weft.workload.core.Finding;
import weft.workload.serving.ServingReport;

/** What today's serving software does, and its measurements. */
class TodaysServingTest {
  private static final String DENSE =
      """
      cluster { preset = superpod-h100, gpus = 8 }
      workload { type = serving, model = llama3-8b }
      workload.requests { count = 64, concurrency = 16, prompt = 1000, output = 100 }
      """;
  private static final String EXPERTS =
      """
      cluster { preset = superpod-h200, gpus = 16 }
      workload { type = serving, model = deepseek-v3, precision = fp8, ep = 16, expert-exchange = deepep }
      workload.requests { count = 256, prompt = 4000, output = 2 }
      """;

  @TempDir private Path folder;

  /** The manual has the rows with two pools too, which take minutes. */
  @Test
  void theMeasuredRunsOfOnePoolAreReproduced() throws IOException {
    List<double[]> ratios =
        ServingCase.read(Runs.sharedData("measurements/serving.csv")).stream()
            .filter(row -> !row.hasPools())
            .map(row -> row.ratios(new ScenarioRunner(Runs.MEMBER), List.of()))
            .toList();
    double[] ofTokens = ratios.stream().mapToDouble(both -> Math.abs(both[1] - 1)).toArray();
    assertThat(Quantiles.median().compute(ofTokens)).isLessThan(0.09);
    assertThat(Quantiles.percentiles().index(90).compute(ofTokens)).isLessThan(0.24);
    assertThat(
            Quantiles.median()
                .compute(ratios.stream().mapToDouble(both -> Math.abs(both[0] - 1)).toArray()))
        .isLessThan(0.335);
  }

  @Test
  void eachClientWaitsForItsLastAnswer() {
    Result result = Runs.run(DENSE, "workload.software.request=0");
    assertThat(serving(result).requests()).isEqualTo(64);
    assertThat(64 * serving(result).requestMs().mean() / (result.timeUs() / 1e3))
        .isCloseTo(16, withinPercentage(2));
  }

  @Test
  void acceptedDraftsSaveIterations() {
    double plainMs = serving(Runs.run(DENSE)).tokenMs().mean();
    assertThat(
            serving(Runs.run(DENSE, "workload.speculative={tokens=1,acceptance=1}"))
                .tokenMs()
                .mean())
        .isBetween(0.5 * plainMs, 0.62 * plainMs);
    assertThat(
            serving(Runs.run(DENSE, "workload.speculative={tokens=1,acceptance=0}"))
                .tokenMs()
                .mean())
        .isGreaterThan(plainMs);
  }

  @Test
  void aFullCachePutsRequestsOutOnlyWhereItGrows() {
    String tight =
        DENSE
            + "workload { memory-share = 0.192, requests { prompt = 100, output = 1500, concurrency"
            + " = 64 } }";
    ServingReport growing = serving(Runs.run(tight));
    ServingReport setAside = serving(Runs.run(tight, "workload.framework=trtllm"));
    assertThat(growing.preemptions()).isPositive();
    assertThat(growing.failed() + growing.unfinished() + setAside.preemptions()).isZero();
    assertThat(growing.ttftMs().mean()).isLessThan(setAside.ttftMs().mean());
  }

  @Test
  void theRouterSendsAPromptToTheReplicaThatHasItsStart() {
    TextFile trace =
        new TextFile(
            "t.jsonl",
            IntStream.range(0, 40)
                .mapToObj(
                    at ->
                        "{\"timestamp\": %d, \"input_length\": 2048, \"output_length\": 400, \"hash_ids\": [%d, 100, 101, %d]}\n"
                            .formatted(500 * at, at % 4, 200 + at))
                .collect(Collectors.joining()));
    String scenario =
        "cluster { preset = superpod-h100, gpus = 8 }, workload { type = serving, model ="
            + " llama3-8b, requests.file = t.jsonl }";
    ServingReport cached = serving(Runs.finish(Runs.read(scenario, List.of(trace)), 1).result());
    ServingReport plain =
        serving(
            Runs.finish(Runs.read(scenario, List.of(trace), "workload.prefix-cache=off"), 1)
                .result());
    assertThat(cached.cachedPromptShare()).isBetween(0.55, 0.75 * 36 / 40);
    assertThat(plain.cachedPromptShare()).isZero();
    assertThat(cached.ttftMs().p50()).isLessThan(plain.ttftMs().p50() - 20);
  }

  @Test
  void aHandoverHasTheCachesPrecisionAndOnlyTheWindowOfSlidingLayers() {
    String pools = DENSE + "workload.prefill.gpus = 4\n";
    long tokenBytes = 2 * 8 * 128 * 2;
    assertThat(Runs.run(pools).bytes().delivered()).isEqualTo(64 * tokenBytes * 32 * 1000);
    assertThat(Runs.run(pools, "workload.kv-precision=fp8").bytes().delivered())
        .isEqualTo(64 * tokenBytes * 16 * 1000);
    assertThat(
            Runs.run(pools, "workload.model.window=100", "workload.model.full-attention-every=2")
                .bytes()
                .delivered())
        .isEqualTo(64 * tokenBytes * 16 * 1100);
  }

  @Test
  void redundantExpertsFillARack() {
    String rack =
        EXPERTS
            + "cluster { preset = gb200-nvl72, gpus = 72 }, workload { ep = 72, requests.prompt ="
            + " 100 }";
    assertThat(Runs.run(rack).status()).isEqualTo(Result.COMPLETED);
    assertThatThrownBy(() -> Runs.run(rack, "workload.redundant-experts=0"))
        .hasMessageContaining("try 32");
  }

  @Test
  void stagesHoldAModelThatOneNodeCannot() {
    String large = DENSE + "cluster.gpus = 16, workload { model = llama3-405b, tp = 8 }";
    assertThatThrownBy(() -> Runs.run(large)).hasMessageContaining("does not fit");
    assertThat(serving(Runs.run(large, "workload.pp=2")).failed()).isZero();
  }

  @Test
  void twoBatchesHideEachOthersExchanges() {
    assertThat(Runs.run(EXPERTS, "workload.expert-overlap=on").timeUs())
        .isLessThan(0.9 * Runs.run(EXPERTS).timeUs());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "type=gpu-slow, to=0.5, target=gpu/1 | slow-gpu",
        "type=link-degrade, to=0.02, target=\"gpu/1:nvswitch/0\" | slow-link"
      })
  void aFaultIsNamedAndPriced(String fault, String cause) {
    Result result = Runs.complete(DENSE, "workload.tp=8", "faults=[{at=0, " + fault + "}]");
    assertThat(result.diagnosis()).extracting(Finding::cause).contains(cause);
    assertThat(result.faults().get(0).costUs()).isPositive();
  }

  @Test
  void theStartOfAVidurTraceIsReadHoweverLongItIs() throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(folder.resolve("t.csv").toFile(), "rw")) {
      file.writeBytes(
          "arrived_at,num_prefill_tokens,num_decode_tokens\n" + "0.5,100,10\n".repeat(200_000));
      file.setLength(1L << 30);
    }
    Files.writeString(
        folder.resolve("s.conf"),
        "cluster { preset = superpod-h100, gpus = 8 }, workload { type = serving, model ="
            + " llama3-8b, requests { file = t.csv, count = 50 } }");
    assertThat(Cli.weft(folder, "run s.conf").succeeded().out()).contains("50: 0 failed");
  }

  @Test
  void gptOssFitsOneH100InTheBitsOfItsFile() {
    TextFile file =
        new TextFile(
            "m.json", TextFile.read(Runs.sharedData("models/gpt-oss-120b.json"), 1).text());
    assertThat(
            serving(
                    Runs.finish(Runs.read(DENSE, List.of(file), "workload.model=m.json"), 1)
                        .result())
                .failed())
        .isZero();
  }

  private static ServingReport serving(Result result) {
    return result.workload().as(ServingReport.class);
  }
}
