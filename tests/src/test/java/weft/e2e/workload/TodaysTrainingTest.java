package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;
import weft.experiment.run.ScenarioRunner;
import weft.input.TextFile;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.validation.TrainingCase;
import weft.workload.model.TransformerModel;
import weft.workload.training.TrainingReport;
import weft.workload.training.TrainingSpec;

/** Training with FP8 and experts, published models, and the search for a layout. */
class TodaysTrainingTest {
  private static final String JOB =
      """
      cluster { preset = superpod-h100, gpus = 8 }
      workload { type = training, model = llama3-8b, model.layers = 4, framework = megatron-core, sequence = 4096, global-batch = 8 }
      """;

  @TempDir private Path folder;

  /** The manual has the larger ones too, which take minutes. */
  @Test
  void theSmallerRunsOf2025AreReproduced() throws IOException {
    DoubleSummaryStatistics errors =
        TrainingCase.read(Runs.sharedData("measurements/training-2025.csv")).stream()
            .filter(run -> run.gpus() <= 64)
            .mapToDouble(run -> Math.abs(run.error(new ScenarioRunner(Runs.MEMBER), List.of())))
            .summaryStatistics();
    assertThat(errors.getAverage()).isLessThan(0.058);
    assertThat(errors.getMax()).isLessThan(0.186);
  }

  @ParameterizedTest
  @CsvSource({
    "deepseek-r1, 671",
    "gemma-4-26b-a4b, 25.2",
    "gpt-oss-120b, 116.8",
    "llama-4-maverick, 400.7",
    "minimax-m2.5, 228.7",
    "nemotron-super-49b, 49.9",
    "qwen3-32b, 32.8",
    "qwen3-next-80b, 79.7"
  })
  void aPublishedFileGivesItsModelsSizeAlsoOnceItIsSaved(String name, double billions) {
    TextFile file =
        new TextFile(
            "m.json", TextFile.read(Runs.sharedData("models/" + name + ".json"), 1).text());
    Scenario scenario =
        Runs.read(JOB.replace("llama3-8b, model.layers = 4", "m.json"), List.of(file));
    TransformerModel model = ((TrainingSpec) scenario.workload()).training().model();
    assertThat(model.parameters() / 1e9).isCloseTo(billions, withinPercentage(0.5));
    assertThat(
            ((TrainingSpec) ScenarioReader.read(scenario.source(), List.of()).workload())
                .training()
                .model())
        .isEqualTo(model);
  }

  @Test
  void megatronSumsGradientsIn32Bits() {
    Result wide = Runs.run(JOB, "workload.zero=0");
    Result narrow = Runs.run(JOB, "workload.zero=0", "workload.gradient-precision=bf16");
    double parameters =
        ((TrainingSpec) Runs.read(JOB, List.of()).workload()).training().model().parameters();
    assertThat((double) wide.bytes().delivered())
        .isCloseTo(2.0 * narrow.bytes().delivered(), withinPercentage(1));
    assertThat((double) (training(wide).memoryBytes() - training(narrow).memoryBytes()))
        .isCloseTo(2 * parameters, withinPercentage(1));
  }

  @ParameterizedTest
  @CsvSource({"megatron-core, causal, 1", "fsdp, unmasked, 2"})
  void flopsAreCountedAsTheFrameworkLogsThem(String framework, String convention, int halves) {
    TrainingReport report =
        training(Runs.run(JOB, "workload.framework=" + framework, "workload.sequence=32768"));
    double layerFlops =
        6.0 * 4096 * (2 * 4096 + 2 * 1024 + 3 * 14336) + 6.0 * halves * 4096 * 32768;
    assertThat(report.flopConvention()).isEqualTo(convention);
    assertThat(8e12 * report.tflopsPerGpu() / report.tokensPerS())
        .isCloseTo(4 * layerFlops + 6.0 * 4096 * 128_256, withinPercentage(0.1));
  }

  @Test
  void thePlannedLayoutIsAsGoodAsAnyAndKeepsWhatIsGiven() throws IOException {
    Files.writeString(folder.resolve("s.conf"), JOB + "workload { cp = 1, zero = 1 }");
    JsonNode found = plan("--top 2");
    JsonNode every = plan("--every --top 1000");
    assertThat(found.get("emulated").asInt()).isLessThan(every.get("emulated").asInt());
    assertThat(found.at("/layouts/0/training/step_time_s").asDouble())
        .isCloseTo(every.at("/layouts/0/training/step_time_s").asDouble(), withinPercentage(2));
    assertThat(found.at("/layouts/0/set").fieldNames())
        .toIterable()
        .contains("workload.tp")
        .doesNotContain("workload.cp");
  }

  @Test
  void aServingJobsPoolsArePlannedToo() throws IOException {
    Files.writeString(
        folder.resolve("s.conf"),
        """
        cluster { preset = superpod-h100, gpus = 8 }
        workload { type = serving, model = llama3-70b, requests { count = 32, rate = 4, prompt = 500, output = 20 } }
        """);
    JsonNode best = plan("--top 3").at("/layouts/0");
    assertThat(best.at("/set/workload.tp").asInt()).isGreaterThanOrEqualTo(4);
    assertThat(best.at("/serving/requests").asInt()).isEqualTo(32);
  }

  @Test
  void aMegatronScriptBecomesAScenario() throws IOException {
    Files.writeString(
        folder.resolve("t.sh"),
        """
        #!/bin/bash
        NODES=2
        TP=${TP:-2}
        MODEL_ARGS=(
            --num-layers 4 --hidden-size=1024 --num-attention-heads 16  # --num-experts 8
            --seq-length 2048 --swiglu --vocab-size 32000
        )
        torchrun --nnodes $NODES --nproc_per_node 8 pretrain_gpt.py ${MODEL_ARGS[@]} \\
            --tensor-model-parallel-size $TP --global-batch-size 16 --lr 1e-4 --use-distributed-optimizer
        """
            .replace("\n", "\r\n"));
    assertThat(Cli.weft(folder, "init --from t.sh s.conf").succeeded().err())
        .contains("left out: --lr");
    assertThat(Cli.weft(folder, "run s.conf").succeeded().out())
        .contains("16 GPUs", "tp 2, cp 1, dp 8", "ZeRO-1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "vllm serve meta-llama/Llama-3.1-70B-Instruct -tp 4 --port 8000 | model = llama3-70b | tp ="
            + " 4",
        "python -m sglang.launch_server --model-path deepseek-ai/DeepSeek-R1 --tp 16 --dp 16"
            + " --enable-dp-attention --port 1 | precision = fp8 | ep = 16"
      })
  void aServersCommandLineBecomesAScenario(String line, String one, String other)
      throws IOException {
    Files.writeString(folder.resolve("t.sh"), line);
    Cli.weft(folder, "init --from t.sh s.conf").succeeded();
    assertThat(folder.resolve("s.conf")).content().contains(one, other, "left out: --port");
    Cli.weft(folder, "run s.conf --set workload.requests.count=8").succeeded();
  }

  private JsonNode plan(String options) throws IOException {
    return new ObjectMapper()
        .readTree(Cli.weft(folder, "plan s.conf --json " + options).succeeded().out());
  }

  private static TrainingReport training(Result result) {
    return result.workload().as(TrainingReport.class);
  }
}
