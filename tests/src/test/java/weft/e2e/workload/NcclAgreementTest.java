package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.e2e.support.Runs;
import weft.experiment.calibration.CollectiveCase;
import weft.experiment.calibration.CollectiveTimer;
import weft.experiment.calibration.LogComparison;
import weft.experiment.calibration.Measurement;
import weft.experiment.calibration.MeasurementTable;
import weft.experiment.calibration.SizeBand;
import weft.input.TextFile;
import weft.traffic.Operation;
import weft.workload.collective.CollectiveReport;

/** Weft against nccl-tests on real machines. */
@Order(6)
class NcclAgreementTest {
  private static final CollectiveTimer BENCH = new CollectiveTimer(Runs.pool());

  @Test
  void theMeasuredTimesAreReproduced() {
    List<Measurement> rows = measurements();
    LogComparison all = new LogComparison(rows, BENCH.timesUs(rows, List.of()));
    assertThat(all.meanError(row -> true)).isLessThan(0.057);
    assertThat(all.meanError(Measurement::isLarge)).isLessThan(0.037);
    Function<Measurement, List<Object>> kind =
        row -> List.of(row.collective().preset(), row.collective().gpus(), row.collective().op());
    rows.stream()
        .map(kind)
        .distinct()
        .forEach(
            one ->
                assertThat(all.meanError(row -> kind.apply(row).equals(one)))
                    .as(one.toString())
                    .isLessThan(0.12));
  }

  /** The runs on 1,440 GPUs take minutes, and are left to tests/validate. */
  @Test
  void theTimesAcrossNodesAreReproduced() {
    List<Measurement> rows =
        MeasurementTable.read(
                TextFile.read(Runs.sharedData("measurements/nccl-multi-node.csv"), 1), title -> {})
            .stream()
            .filter(row -> row.collective().gpus() < 1000)
            .toList();
    LogComparison all = new LogComparison(rows, BENCH.timesUs(rows, List.of()));
    assertThat(all.meanError(row -> true)).isLessThan(0.054);
    for (SizeBand band : SizeBand.values()) {
      assertThat(all.meanError(row -> row.band() == band)).as(band.words()).isLessThan(0.09);
    }
    rows.stream()
        .map(row -> row.collective().op())
        .distinct()
        .forEach(
            op ->
                assertThat(all.meanError(row -> row.collective().op() == op))
                    .as(op.testName())
                    .isLessThan(0.067));
  }

  /** From issue 309 of NVIDIA's nccl-tests. */
  @Test
  void twoH100NodesReach470GbsAndARingStaysUnder400() {
    assertThat(busGbs(16, "seed=1")).isCloseTo(470, withinPercentage(5));
    assertThat(busGbs(16, "NCCL_ALGO=Ring")).isBetween(300.0, 400.0);
  }

  @ParameterizedTest
  @CsvSource({
    "NCCL_ALGO=Ring, 370",
    "NCCL_NVLS_ENABLE=0, 370",
    "workload.algorithm=nvls, 480",
    "seed=1, 480"
  })
  void eightH100sReachTheBusBandwidthThatNcclsMaintainersExpect(String setting, double busGbs) {
    assertThat(busGbs(8, setting)).isCloseTo(busGbs, withinPercentage(5));
  }

  private static double busGbs(int gpus, String setting) {
    return BENCH
        .completed(
            new CollectiveCase(
                    "superpod-h100", gpus, Operation.ALL_REDUCE, 8L << 30, List.of(setting))
                .scenario())
        .workload()
        .as(CollectiveReport.class)
        .busbwGbs();
  }

  private static List<Measurement> measurements() {
    return MeasurementTable.read(
        TextFile.read(Runs.sharedData("measurements/nccl-tests.csv"), 1), title -> {});
  }
}
