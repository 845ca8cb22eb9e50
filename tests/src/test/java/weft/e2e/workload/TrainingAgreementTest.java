package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.experiment.run.ScenarioRunner;
import weft.validation.TrainingCase;
import weft.workload.training.TrainingReport;

/** Weft against published training runs, and DeepEP's table. */
@Order(5)
class TrainingAgreementTest {
  /** Larger runs take most of the time, and repeat these layouts; tests/validate has them all. */
  @ParameterizedTest
  @CsvSource({"training-parallel, 128, 11", "training, 64, 7"})
  void publishedStepsAreReproduced(String table, int mostGpus, int rows) throws IOException {
    ScenarioRunner runner = new ScenarioRunner(Runs.MEMBER);
    DoubleSummaryStatistics errors =
        TrainingCase.read(Runs.sharedData("measurements/" + table + ".csv")).stream()
            .filter(run -> run.gpus() <= mostGpus)
            .mapToDouble(run -> Math.abs(run.error(runner, List.of())))
            .summaryStatistics();
    assertThat(errors.getCount()).isEqualTo(rows);
    assertThat(errors.getAverage()).isLessThan(0.032);
    assertThat(errors.getMax()).isLessThan(0.062);
  }

  @Test
  void deepSeekV3TakesAboutTwentySecondsAStep() {
    assertThat(Runs.example("deepseek-v3").workload().as(TrainingReport.class).stepTimeS())
        .isCloseTo(20, withinPercentage(14));
  }

  @ParameterizedTest
  @CsvSource({"16, 118, 195", "32, 155, 273", "64, 173, 314", "128, 192, 369", "256, 194, 360"})
  void decodingTakesWhatDeepEpPublishes(int ranks, double dispatchUs, double combineUs) {
    assertThat(Runs.example("deepep", "cluster.gpus=" + ranks).timeUs())
        .isCloseTo(dispatchUs, withinPercentage(4));
    assertThat(
            Runs.example("deepep", "cluster.gpus=" + ranks, "workload.direction=combine").timeUs())
        .isCloseTo(combineUs, withinPercentage(11.5));
  }

  @Test
  void aTokenCrossesTheFabricOnceForEachOfItsNodes() {
    // Of its 8 experts 7 are in other nodes, but it keeps to 4 nodes, of which 3.5 are others.
    assertThat(trainingUs("deepep-low-latency", "seed=1") / trainingUs("deepep", "seed=1"))
        .isBetween(1.8, 2.1);
    assertThat(trainingUs("deepep", "workload.model.top-groups=2") / trainingUs("deepep", "seed=1"))
        .isBetween(0.5, 0.6);
  }

  @Test
  void unevenLoadComesFromTheSeed() {
    String uneven = "workload.expert-imbalance=0.5";
    Result drawn = Runs.example("deepep", uneven);
    assertThat(drawn.timeUs()).isGreaterThan(1.2 * Runs.example("deepep").timeUs());
    assertThat(drawn.digest()).isEqualTo(Runs.example("deepep", uneven).digest());
    assertThat(drawn.timeUs()).isNotEqualTo(Runs.example("deepep", uneven, "seed=2").timeUs());
  }

  private static double trainingUs(String library, String setting) {
    return Runs.example(
            "deepep", "workload.tokens=4096", "workload.expert-exchange=" + library, setting)
        .timeUs();
  }
}
