package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.workload.collective.CollectiveReport;
import weft.workload.flow.FlowReport;

class JobPolicyTest {
  @Test
  void aDeadNodeFailsTheJobAfterTheWatchdog() {
    Result result = Runs.example("node-failure");
    assertThat(result.status()).isEqualTo("failed");
    assertThat(result.reason()).startsWith("node/2 went down");
    assertThat(result.timeUs()).isBetween(600e6, 600.01e6);
    assertThat(result.faults().get(0).recoveredUs()).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "shrink, node-down, node/2, 56",
    "shrink, gpu-down, gpu/0, 63",
    "shrink, node-down, rack/0, 32",
    "spare, node-down, node/2, 56",
    "spare, gpu-down, gpu/3, 56"
  })
  void shrinkAndSpareFinishTheRemainingRepetitions(
      String policy, String type, String target, int ranks) {
    Result result =
        Runs.example(
            "node-failure",
            "recovery.policy=" + policy,
            "faults=[{at = 5ms, type = " + type + ", target = " + target + "}]");
    assertThat(result.status()).isEqualTo("completed");
    assertThat(result.workload().as(CollectiveReport.class).count()).isEqualTo(10);
    assertThat(result.restarts())
        .containsExactly(new Result.Restart(result.faults().get(0).recoveredUs(), ranks));
  }

  @Test
  void aJobFailsWhenTheSparesRunOut() {
    assertThat(Runs.example("node-failure", "recovery.policy=spare", "recovery.spares=4").reason())
        .contains("node/2", "too few spare GPUs");
  }

  @Test
  void aGpuWhoseOnlyLinkIsCutFailsTheJobUnlessItShrinks() {
    String[] cut = {
      "cluster.gpus=16",
      "faults=[{at = 10us, type = link-down, target = \"gpu/0:leaf/0\"}]",
      "recovery.policy=abort"
    };
    assertThat(Runs.example("permutation", cut).reason())
        .startsWith("gpu/0 was cut off after link-down on gpu/0:leaf/0");
    cut[2] = "recovery.policy=shrink";
    assertThat(Runs.example("permutation", cut).workload().as(FlowReport.class).count())
        .isEqualTo(15);
  }

  @Test
  void aFlowThatStartsLateIsNoStall() {
    assertThat(Runs.runFlows("0->1 start 1e15 size 100").status()).isEqualTo("completed");
  }
}
