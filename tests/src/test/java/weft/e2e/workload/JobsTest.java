package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.workload.collective.CollectiveReport;
import weft.workload.flow.FlowReport;
import weft.workload.job.JobReport;
import weft.workload.job.JobsReport;
import weft.workload.job.JobsSpec;
import weft.workload.training.TrainingReport;

class JobsTest {
  private static final String ALL_REDUCE =
      "workload { type = collective, op = all-reduce, size = 64MiB }";
  private static final TextFile SIZES = new TextFile("sizes", "0 0\n10000 50\n90000 100\n");
  private static final String DRAWN =
      "workload { type = flows, distribution = sizes, load = 0.4, duration = 200us }";

  @Test
  void jobsThatShareSpinesSlowEachOtherUnlessPlacedApart() {
    assertThat(slowdowns("random")).allMatch(slowdown -> slowdown > 1.3);
    assertThat(slowdowns("topology-aware")).allMatch(slowdown -> slowdown < 1.02);
  }

  @ParameterizedTest
  @CsvSource({"8, [2]", "16, '[3, 1]'"})
  void aJobOnAnyNodesAndAtAnyTimeTakesWhatItTakesOnItsOwn(int gpus, String nodes) {
    CollectiveReport own =
        Runs.run("cluster { preset = superpod-h100, gpus = " + gpus + " }\n" + ALL_REDUCE)
            .workload()
            .as(CollectiveReport.class);
    CollectiveReport placed =
        firstJobOf(
            "cluster { preset = superpod-h100, gpus = 32 }\njobs = [{ gpus = %d, start = 1h, placement = %s, %s }]"
                .formatted(gpus, nodes, ALL_REDUCE));
    assertThat(placed.algorithm()).isEqualTo(own.algorithm());
    assertThat(placed.timeUs()).isCloseTo(own.timeUs(), withinPercentage(1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "1 | 4 | gpus-per-node = 1",
        "4 | 16 | gpus-per-node = 4, placement = [3, 0, 1, 2]",
        "2 | 4 | placement = [4, 5, 20, 21]"
      })
  void aJobOnSomeGpusOfEachNodeRunsAsOnNodesOfThatSize(int width, int gpus, String place) {
    String machine =
        "cluster { preset = superpod-h100, gpus = %d, gpus-per-node = %d }\nNCCL_NVLS_ENABLE = 0\n";
    CollectiveReport own =
        Runs.run(machine.formatted(gpus, width) + ALL_REDUCE).workload().as(CollectiveReport.class);
    CollectiveReport placed =
        firstJobOf(
            machine.formatted(32, 8)
                + "jobs = [{ gpus = %d, %s, %s }]".formatted(gpus, place, ALL_REDUCE));
    assertThat(placed.algorithm()).isEqualTo(own.algorithm());
    assertThat(placed.timeUs()).isCloseTo(own.timeUs(), withinPercentage(3));
  }

  @Test
  void jobsShareTheGpusOfNodesUntilNoneAreLeft() {
    String job = "{ gpus = 12, gpus-per-node = 3, " + ALL_REDUCE + " }\n";
    String jobs = "cluster { preset = superpod-h100, gpus = 32 }\njobs = [%s]";
    assertThat(
            ((JobsSpec) Runs.read(jobs.formatted(job.repeat(2)), List.of()).workload())
                .jobs()
                .get(1)
                .gpus())
        .containsExactly(3, 4, 5, 11, 12, 13, 19, 20, 21, 27, 28, 29);
    assertThatThrownBy(() -> Runs.read(jobs.formatted(job.repeat(3)), List.of()))
        .hasMessageContaining("only 0 GPUs are left at 3 a node");
    assertThatThrownBy(() -> Runs.read(jobs.formatted(job.replace("12", "10")), List.of()))
        .hasMessageContaining("divides the job's 10 GPUs");
  }

  @ParameterizedTest
  @CsvSource({
    "superpod-h100, 32",
    "gb200-nvl72, 72",
    "tpu-v4, 64",
    "dgx1-v100, 32",
    "fat-tree, 54"
  })
  void everyKindOfJobRunsAlikeFromItsSavedFormOnAnyThreads(String preset, int gpus) {
    Scenario scenario =
        Runs.read(
            """
            cluster { preset = %s, gpus = %d, gpu-models = [h100] }
            jobs = [{ gpus = 8, placement = random, workload { type = collective, op = all-reduce, size = 1MiB } }
              { gpus = 8, placement = topology-aware, workload { type = training, sequence = 64, global-batch = 2, tp = 2, pp = 2 }
                workload.model { layers = 2, hidden = 64, heads = 2, vocab = 64 } }
              { gpus = 3, start = 5us, %s }, { gpus = 5, %s }]\
            """
                .formatted(preset, gpus, DRAWN, DRAWN),
            List.of(SIZES));
    Result result = Runs.finish(scenario, 1).result();
    assertThat(result.workload().as(JobsReport.class).jobs())
        .extracting(JobReport::status)
        .containsOnly("completed");
    assertThat(
            result
                .workload()
                .as(JobsReport.class)
                .jobs()
                .get(1)
                .workload()
                .as(TrainingReport.class)
                .tokensPerS())
        .isPositive();
    assertThat(
            Runs.finish(ScenarioReader.read(scenario.source(), List.of()), 3)
                .result()
                .workload()
                .as(JobsReport.class)
                .jobs())
        .isEqualTo(result.workload().as(JobsReport.class).jobs());
  }

  @Test
  void aDeadGpuFailsOnlyItsOwnJob() {
    Result result =
        Runs.run(
            "cluster { preset = superpod-h100, gpus = 16 }\njobs = [{ gpus = 8, %s }, { gpus = 8, %s }]\nfaults = [{ at = 50us, type = gpu-down, target = gpu/9 }]"
                .formatted(ALL_REDUCE, ALL_REDUCE));
    assertThat(result.workload().as(JobsReport.class).jobs())
        .extracting(JobReport::status)
        .containsExactly("completed", "failed");
    assertThat(result.reason()).contains("gpu/9");
  }

  @Test
  void drawnFlowsOfferTheirLoadHoweverTheFileWasSaved() {
    String scenario = "cluster { preset = fat-tree, gpus = 16, link-speed = 400Gbps }\n" + DRAWN;
    Result result = Runs.finish(Runs.read(scenario, List.of(SIZES)), 1).result();
    assertThat((double) result.bytes().delivered())
        .isCloseTo(16 * 0.4 * 50e9 * 200e-6, withinPercentage(8));
    assertThat(result.bytes().delivered() / result.workload().as(FlowReport.class).count())
        .isCloseTo(27_500, withinPercentage(8));
    TextFile saved = new TextFile("sizes", "Web search\r\n\r\n0\t0\r\n 1e4\t50.0\r\n90000 100");
    assertThat(Runs.finish(Runs.read(scenario, List.of(saved)), 1).result().digest())
        .isEqualTo(result.digest());
    assertThatThrownBy(() -> Runs.read(scenario, List.of(new TextFile("sizes", "0 0\n10 50"))))
        .hasMessageContaining("sizes:2: the last percentile is not 100");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "gpus = 16 | only 8 GPUs are left",
        "gpus = 8, placement = [0] | gpu/0 is taken",
        "gpus = 8, placement = [1, 2] | list the job's 8 GPUs",
        "gpus = 8, name = a | a name of its own"
      })
  void aJobThatDoesNotFitIsRefused(String second, String cause) {
    assertThatThrownBy(
            () ->
                Runs.run(
                    "cluster { preset = superpod-h100, gpus = 16 }\njobs = [{ name = a, gpus = 8, placement = [0], %s }, { %s, %s }]"
                        .formatted(ALL_REDUCE, second, ALL_REDUCE)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }

  private static List<Double> slowdowns(String placement) {
    String job =
        "{ gpus = 64, placement = "
            + placement
            + ", workload { type = collective, op = all-to-all, size = 8MiB } }";
    Scenario scenario =
        Runs.read(
            "cluster { preset = superpod-h100, gpus = 128, rails = 1, oversubscription = 4 }\n"
                + "jobs = ["
                + job
                + ", "
                + job
                + "]",
            List.of());
    return Runs.complete(scenario).workload().as(JobsReport.class).jobs().stream()
        .map(JobReport::slowdown)
        .toList();
  }

  private static CollectiveReport firstJobOf(String scenario) {
    return Runs.run(scenario)
        .workload()
        .as(JobsReport.class)
        .jobs()
        .get(0)
        .workload()
        .as(CollectiveReport.class);
  }
}
