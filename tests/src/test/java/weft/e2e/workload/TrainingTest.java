package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.workload.training.Training;
import weft.workload.training.TrainingReport;
import weft.workload.training.TrainingSpec;

@Order(5)
class TrainingTest {
  private static final String SMALL =
      """
      cluster { preset = superpod-h100, gpus = 16 }
      workload { type = training, sequence = 512, global-batch = 16 }
      workload.model { layers = 8, hidden = 512, heads = 8, vocab = 512 }
      """;

  @ParameterizedTest
  @CsvSource({
    "llama3-8b, 8.03",
    "Llama-3-70B, 70.6",
    "llama3-405b, 405.9",
    "gpt3-175b, 175.2",
    "mixtral-8x7b, 46.7",
    "deepseek-v3, 671"
  })
  void aNamedModelHasItsPublishedSize(String name, double billions) {
    assertThat(training(named(name)).model().parameters() / 1e9)
        .isCloseTo(billions, withinPercentage(0.2));
  }

  @Test
  void aHuggingFaceFileIsItsModelAndIsSavedByItsSizes() {
    Scenario scenario =
        named(
            "config.json",
            new TextFile(
                "config.json",
                """
                {"architectures": ["MixtralForCausalLM"], "hidden_act": "silu", "hidden_size": 4096, "head_dim": null,
                 "intermediate_size": 14336, "num_attention_heads": 32, "num_hidden_layers": 32, "num_key_value_heads": 8,
                 "num_local_experts": 8, "num_experts_per_tok": 2, "rms_norm_eps": 1e-05, "vocab_size": 32000}\
                """));
    assertThat(training(scenario).flopsPerStep())
        .isEqualTo(training(named("mixtral-8x7b")).flopsPerStep());
    assertThat(training(ScenarioReader.read(scenario.source(), List.of())))
        .isEqualTo(training(scenario));
    assertThat(scenario.warnings())
        .singleElement()
        .asString()
        .contains("GB on a GPU, which has 80");
  }

  @Test
  void aHuggingFaceFileThatDoesNotNameItsMlpIsNotGuessedAt() {
    TextFile file =
        new TextFile(
            "c.json", "{\"n_layer\": 2, \"n_embd\": 64, \"n_head\": 2, \"vocab_size\": 64}");
    assertThatThrownBy(() -> named("c.json", file))
        .hasMessageContainingAll("c.json", "set workload.model.mlp");
  }

  @ParameterizedTest
  @CsvSource({
    "tp=2 cp=2 pp=2, tensor context data",
    "pp=4 zero=0 steps=2, data",
    "pp=4 interleave=2 zero=3 recompute=full model.layers=9, data",
    "tp=2 ep=4 model.experts=8 model.top-k=2, tensor expert data"
  })
  void aStepIsSplitWholeAndAlikeOnAnyThreads(String layout, String exposed) {
    Scenario scenario = small(layout);
    Result result = Runs.finish(scenario, 1).result();
    TrainingReport step = result.workload().as(TrainingReport.class);
    assertThat(
            step.computeS()
                + step.bubbleS()
                + step.exposedS().values().stream().mapToDouble(Double::doubleValue).sum())
        .isCloseTo(step.stepTimeS(), withinPercentage(1e-6));
    assertThat(step.exposedS().keySet().stream().filter(kind -> step.exposedS().get(kind) > 0))
        .containsExactly(exposed.split(" "));
    assertThat(Runs.finish(scenario, 3).result().workload().as(TrainingReport.class))
        .isEqualTo(step);
  }

  @ParameterizedTest
  @CsvSource({"1", "2"})
  void theBubbleIsTheTextbooks(int interleave) {
    TrainingReport step =
        Runs.finish(
                Runs.read(
                    SMALL,
                    List.of(),
                    "cluster.gpus=4",
                    "cluster.gpu-tflops=1",
                    "workload.pp=4",
                    "workload.model.vocab=1",
                    "workload.interleave=" + interleave),
                1)
            .result()
            .workload()
            .as(TrainingReport.class);
    assertThat(step.bubbleS() / step.computeS()).isCloseTo(3.0 / 16 / interleave, within(0.005));
  }

  @Test
  void recomputationAndASlowGpuCostTimeButAddNoUsefulFlops() {
    TrainingReport plain = Runs.run(SMALL).workload().as(TrainingReport.class);
    TrainingReport again =
        Runs.run(SMALL, "workload.recompute=full").workload().as(TrainingReport.class);
    assertThat(again.computeS() / plain.computeS()).isBetween(1.2, 1.34);
    assertThat(again.mfu() * again.stepTimeS())
        .isCloseTo(plain.mfu() * plain.stepTimeS(), withinPercentage(1e-6));
    assertThat(
            Runs.run(SMALL + "faults = [{ at = 0, type = gpu-slow, target = gpu/9, to = 0.1 }]")
                .workload()
                .as(TrainingReport.class)
                .stepTimeS())
        .isGreaterThan(9 * plain.computeS());
  }

  @Test
  void throughputMatchesTheMeasurements() throws IOException {
    List<Double> errors = new ArrayList<>();
    for (CSVRecord row :
        CSVParser.parse(
            Runs.sharedData("measurements/training.csv"),
            StandardCharsets.UTF_8,
            CSVFormat.DEFAULT.builder().setHeader().get())) {
      // The rows between take as long again, and add little.
      if (!row.get("gpus").matches("128|256")) {
        String[] keys =
            row.toMap().entrySet().stream()
                .filter(cell -> !cell.getKey().matches("source|t.*_per_.*"))
                .map(
                    cell ->
                        (cell.getKey().matches("preset|gpus")
                                ? "cluster."
                                : cell.getKey().matches("layers|hidden|.*heads|ffn|mlp|vocab")
                                    ? "workload.model."
                                    : "workload.")
                            + cell.getKey()
                            + "="
                            + cell.getValue())
                .toArray(String[]::new);
        TrainingReport step =
            Runs.finish(Runs.read("workload.type = training", List.of(), keys), 2)
                .result()
                .workload()
                .as(TrainingReport.class);
        errors.add(
            Math.abs(
                row.get("tokens_per_s").isEmpty()
                    ? step.tflopsPerGpu() / Double.parseDouble(row.get("tflops_per_gpu")) - 1
                    : step.tokensPerS() / Double.parseDouble(row.get("tokens_per_s")) - 1));
      }
    }
    assertThat(errors).hasSize(11).allMatch(error -> error < 0.2);
    assertThat(errors.stream().mapToDouble(Double::doubleValue).average().orElseThrow())
        .isLessThan(0.08);
  }

  @ParameterizedTest
  @CsvSource({
    "tp=3, 3 does not divide the 16 GPUs",
    "tp=16, the 8 attention heads",
    "ep=2, the 1 experts",
    "global-batch=24, a multiple of 16",
    "pp=16, more stages than",
    "pp=2 interleave=2 global-batch=8, in multiples of pp",
    "global-batch=16000000, over the limit",
    "dp=17, multiply to more than the 16 GPUs",
    "ep=2 model.experts=4 expert-skew=3, cannot get over 2.00 times",
    "model=llama3-8b, give one of"
  })
  void aLayoutThatCannotBeIsRefused(String layout, String cause) {
    assertThatThrownBy(() -> small(layout))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({"8", "16"})
  void skewMovesTheSameBytesMoreSlowly(int ep) {
    String layout = "sequence=8192 model.experts=16 model.top-k=2 ep=" + ep;
    Result even = Runs.finish(small(layout), 1).result();
    Result skewed = Runs.finish(small(layout + " expert-skew=3"), 1).result();
    assertThat(skewed.bytes().delivered())
        .isCloseTo(even.bytes().delivered(), withinPercentage(0.01));
    assertThat(
            skewed.workload().as(TrainingReport.class).exposedS().get("expert")
                / even.workload().as(TrainingReport.class).exposedS().get("expert"))
        .isBetween(1.3, 3.1);
    assertThat(skewed.workload().as(TrainingReport.class).computeS())
        .isGreaterThan(1.2 * even.workload().as(TrainingReport.class).computeS());
  }

  @Test
  void aJobThatCountsMicroBatchesLeavesOddGpusIdle() {
    String counted = SMALL.replace("global-batch = 16", "micro-batches = 2, tp = 8");
    assertThat(Runs.run(counted, "cluster.gpus=20").workload().as(TrainingReport.class))
        .isEqualTo(
            Runs.run(SMALL, "workload.tp=8", "workload.global-batch=4")
                .workload()
                .as(TrainingReport.class));
  }

  private static Scenario small(String layout) {
    return Runs.read(
        SMALL,
        List.of(),
        Stream.of(layout.split(" ")).map(key -> "workload." + key).toArray(String[]::new));
  }

  private static Scenario named(String model, TextFile... files) {
    return Runs.read(
        "cluster { preset = superpod-h100, gpus = 8 }\n"
            + "workload { type = training, sequence = 512, global-batch = 8, model = \""
            + model
            + "\" }",
        List.of(files));
  }

  private static Training training(Scenario scenario) {
    return ((TrainingSpec) scenario.workload()).training();
  }
}
