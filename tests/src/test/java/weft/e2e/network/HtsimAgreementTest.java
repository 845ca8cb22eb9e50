package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.workload.flow.FlowReport;

/**
 * The expected times are htsim_roce's (Broadcom/csg-htsim at 841d9e7), with the settings that
 * fat-tree mirrors.
 */
class HtsimAgreementTest {
  @ParameterizedTest
  @CsvSource({"127, 127, 16000000, 337.5", "120, 127, 2000000, 339.1", "64, 127, 2000000, 2616"})
  void aLoneFlowAndIncastsEndWhenHtsimsDo(int from, int to, long bytes, double htsimUs) {
    Result result = Runs.runFlows(Runs.incast(from, to, bytes));
    assertThat(result.workload().as(FlowReport.class).fctUs().max())
        .isCloseTo(htsimUs, withinPercentage(5));
    assertThat(result.bytes().dropped()).isZero();
  }

  @Test
  void thePermutationHasHtsimsMeanFlowTime() throws IOException {
    Result result =
        Runs.runFlows(
            Files.readString(Runs.sharedData("htsim/perm_1024n_1024c_0u_2000000b.cm")),
            "cluster.gpus=1024");
    assertThat(result.workload().as(FlowReport.class).count()).isEqualTo(1024);
    assertThat(result.workload().as(FlowReport.class).fctUs().mean())
        .isCloseTo(142, withinPercentage(15));
    assertThat(result.workload().as(FlowReport.class).fctUs().min())
        .isCloseTo(45, withinPercentage(5));
  }
}
