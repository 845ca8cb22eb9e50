package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.output.text.Json;
import weft.scenario.spec.Scenario;
import weft.workload.serving.ServingReport;

class ServingTest {
  private static final String TOGETHER =
      """
      cluster { preset = superpod-h100, gpus = 16 }
      workload { type = serving, model = llama3-8b, tp = 2, load-time = 1s }
      workload.requests { count = 200, rate = 50, prompt = 1000, output = 50, spread = 0.5 }
      """;
  private static final String APART = TOGETHER + "workload.prefill.gpus = 8\n";
  private static final String DEAD_NODE =
      "faults=[{at=1s, for=500ms, type=node-down, target=node/1}]";
  private static final String AZURE =
      "TIMESTAMP,ContextTokens,GeneratedTokens\n"
          + "2023-11-16 18:15:46.6805900,374,44\n"
          + "2023-11-16 18:15:47.1805900,396,9\n";

  @TempDir private Path folder;

  @Test
  void timesAgreeWithSplitwise() throws Exception {
    List<String> lines = Files.readAllLines(Runs.sharedData("measurements/inference.csv"));
    List<String> names = List.of(lines.get(0).split(","));
    String software = Files.readString(Runs.ROOT.resolve("examples/serving-2023.conf"));
    double prefillError = 0;
    double tokenError = 0;
    for (String line : lines.subList(1, lines.size())) {
      List<String> cells = List.of(line.split(","));
      UnaryOperator<String> cell = name -> cells.get(names.indexOf(name));
      Stream<String> model =
          Stream.of("layers", "hidden", "heads", "kv_heads", "ffn", "mlp", "vocab")
              .map(name -> "workload.model." + name.replace('_', '-') + "=" + cell.apply(name));
      Stream<String> rest =
          Stream.of(
              "cluster.preset=" + cell.apply("preset"),
              "cluster.gpus=8",
              "workload.type=serving",
              "workload.tp=" + cell.apply("tp"),
              "workload.requests.count="
                  + 8 / Integer.parseInt(cell.apply("tp")) * Integer.parseInt(cell.apply("batch")),
              "workload.requests.prompt=" + cell.apply("prompt"),
              "workload.requests.output=" + cell.apply("output"));
      ServingReport report =
          serving(Runs.run(software, Stream.concat(model, rest).toArray(String[]::new)));
      prefillError +=
          Math.abs(report.ttftMs().mean() / Double.parseDouble(cell.apply("prefill_ms")) - 1);
      tokenError +=
          Math.abs(report.tokenMs().mean() / Double.parseDouble(cell.apply("token_ms")) - 1);
    }
    assertThat(prefillError / (lines.size() - 1)).isLessThan(0.127);
    assertThat(tokenError / (lines.size() - 1)).isLessThan(0.033);
  }

  @ParameterizedTest
  @CsvSource({
    "workload.tp=2, workload.ep=1, llama3-8b",
    "workload.tp=1, workload.ep=8, mixtral-8x7b"
  })
  void reusedTimesAgreeWithEveryExchange(String tp, String ep, String model) {
    String few =
        APART
            + "workload.requests { count = 12, prompt = 300, output = 8 }, workload.model = "
            + model;
    Result reused = Runs.run(few, tp, ep);
    Result whole = Runs.run(few, tp, ep, "engine.shortcuts=off");
    assertThat(reused.engine().chunkHops()).isLessThan(whole.engine().chunkHops() / 5);
    assertThat(serving(reused).ttftMs().mean())
        .isCloseTo(serving(whole).ttftMs().mean(), withinPercentage(5));
    assertThat(serving(reused).tokenMs().mean())
        .isCloseTo(serving(whole).tokenMs().mean(), withinPercentage(5));
  }

  @ParameterizedTest
  @ValueSource(strings = {TOGETHER, APART})
  void aDeadNodesRequestsAreTriedAgainOnAnyLayout(String text) {
    Scenario scenario = Runs.read(text, List.of(), DEAD_NODE);
    Result result = Runs.finish(scenario, 1).result();
    Result spread = Runs.finish(scenario, 3).result();
    ServingReport report = serving(result);
    assertThat(result.status()).isEqualTo(Result.COMPLETED);
    assertThat(report.requests()).isEqualTo(200);
    assertThat(report.failed() + report.unfinished()).isZero();
    assertThat(report.retried()).isPositive();
    assertThat(report.requestMs().max()).isGreaterThan(serving(Runs.run(text)).requestMs().max());
    assertThat(spread.digest()).isEqualTo(result.digest());
    assertThat(serving(spread)).isEqualTo(report);
  }

  @Test
  void theDigestCoversRequestsThatSendNothing() {
    Result result = Runs.run(TOGETHER, "workload.tp=1");
    assertThat(result.engine().chunkHops()).isZero();
    assertThat(result.digest())
        .isNotEqualTo(Runs.run(TOGETHER, "workload.tp=1", "workload.requests.output=51").digest());
  }

  @Test
  void aSlowLinkHoldsUpTheCaches() {
    Result slow =
        Runs.run(APART, "faults=[{at=0, type=link-degrade, to=0.01, target=\"gpu/8:leaf/0\"}]");
    assertThat(serving(slow).ttftMs().p99())
        .isGreaterThan(1.5 * serving(Runs.run(APART)).ttftMs().p99());
    assertThat(slow.diagnosis().get(0).cause()).isEqualTo("kv-handover");
  }

  @Test
  void tooMuchLoadEndsAndSaysSo() {
    Result result =
        Runs.run(
            TOGETHER,
            "workload.requests.count=2000",
            "workload.requests.rate=400",
            "workload.max-batch=2",
            "workload.requests.timeout=4s");
    assertThat(serving(result).overloaded()).isTrue();
    assertThat(serving(result).failed()).isBetween(1L, 1999L);
    assertThat(serving(result).unfinished()).isZero();
    assertThat(result.diagnosis().get(0).cause()).isEqualTo("request-queue");
    assertThat(serving(Runs.run(TOGETHER)).overloaded()).isFalse();
  }

  @Test
  void withNoReplicaLeftRequestsFail() {
    ServingReport report =
        serving(
            Runs.run(
                APART,
                "faults=[{at=1s, type=node-down, target=node/1}]",
                "workload.requests.timeout=5s"));
    assertThat(report.failed()).isBetween(100L, 199L);
    assertThat(report.unfinished()).isZero();
  }

  @Test
  void aFullCacheMakesRequestsWait() {
    String burst = TOGETHER + "workload.requests { rate = 10000, output = 200 }";
    assertThat(serving(Runs.run(burst, "workload.memory-share=0.11")).ttftMs().p99())
        .isGreaterThan(2 * serving(Runs.run(burst)).ttftMs().p99());
  }

  @Test
  void itRunsBesideAnotherJob() {
    Result result =
        Runs.run(
            """
            cluster { preset = superpod-h100, gpus = 32 }
            jobs = [
              { name = sums, gpus = 16
                workload { type = collective, op = all-reduce, size = 16MiB } }
              { name = chat, gpus = 16, workload {
                  type = serving, model = llama3-8b, prefill.gpus = 8
                  requests { count = 20, rate = 100, prompt = 500, output = 5 } } }
            ]
            """);
    assertThat(result.status()).isEqualTo(Result.COMPLETED);
    assertThat(result.jobSummaries()).hasSize(2);
    assertThat(Json.of(result)).contains("\"ttft_ms\"", "\"busbw_gbs\"");
  }

  @Test
  void bothTraceFormatsGiveTheSameRequests() {
    ServingReport azure = fromFile("t.csv", AZURE);
    assertThat(azure.requests()).isEqualTo(2);
    assertThat(
            fromFile("t.csv", "My trace\r\n\r\n" + AZURE.replace(",", ";").replace("\n", "\r\n")))
        .isEqualTo(azure);
    assertThat(
            fromFile(
                "t.jsonl",
                "{\"timestamp\": 0, \"input_length\": 374, \"output_length\": 44, \"hash_ids\":"
                    + " [1]}\n"
                    + "{\"timestamp\": 500, \"input_length\": 396, \"output_length\": 9}\n"))
        .isEqualTo(azure);
  }

  @Test
  void badInputIsExplained() {
    assertThatThrownBy(() -> fromFile("t.csv", AZURE.replace("396", "many")))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("t.csv:3", "ContextTokens");
    assertThatThrownBy(() -> fromFile("t.jsonl", "{\"timestamp\": 0}"))
        .hasMessageContainingAll("t.jsonl:1", "input_length");
    assertThatThrownBy(() -> Runs.run(TOGETHER, "workload.model=llama3-405b"))
        .hasMessageContaining("the model does not fit");
  }

  @Test
  void aRunFolderAccountsForEveryRequestAndRunsAgain() throws Exception {
    Files.writeString(folder.resolve("s.conf"), APART + DEAD_NODE);
    Cli.weft(folder, "run s.conf --out first").succeeded();
    Cli.weft(folder, "run first/scenario.conf --out second").succeeded();
    assertThat(Files.readAllLines(folder.resolve("first/requests.csv")))
        .hasSize(201)
        .filteredOn(line -> line.contains(",finished,"))
        .hasSize(200);
    assertThat(folder.resolve("second/requests.csv"))
        .hasSameTextualContentAs(folder.resolve("first/requests.csv"));
    assertThat(folder.resolve("first/report.html")).content().containsIgnoringCase("first token");
  }

  private static ServingReport fromFile(String name, String text) {
    return serving(
        Runs.finish(
                Runs.read(
                    "cluster { preset = superpod-h100, gpus = 8 }, workload { type = serving, model"
                        + " = llama3-8b, requests.file = "
                        + name
                        + " }",
                    List.of(new TextFile(name, text))),
                1)
            .result());
  }

  private static ServingReport serving(Result result) {
    return (ServingReport) result.workload().report().orElseThrow();
  }
}
