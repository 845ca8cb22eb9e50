package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Runs;
import weft.workload.flow.FlowReport;
import weft.workload.progress.ProgressLog;

class FlowControlTest {
  @ParameterizedTest
  @ValueSource(strings = {"pfc", "credits"})
  void anIncastSlowsABystanderAndDropsNothing(String flowControl) {
    // The bystander's flow shares links with the incast, but not its destination.
    String bystander = "63->1 start 100000000 size 2000000\n";
    String mode = "network.flow-control=" + flowControl;
    double aloneUs = Runs.runFlows(bystander, mode).workload().as(FlowReport.class).fctUs().max();
    FinishedRun run =
        Runs.finish(Runs.readFlows(bystander + Runs.incast(64, 127, 2_000_000), mode), 1);
    ProgressLog.FlowRow victim = Runs.flows(run).get(0);
    assertThat((victim.endPs() - victim.startPs()) / 1e6).isGreaterThan(2 * aloneUs);
    assertThat(run.result().bytes().dropped()).isZero();
    assertThat(run.result().network().pfcPauses() > 0).isEqualTo(flowControl.equals("pfc"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"fat-tree", "superpod-h100"})
  void anIdlePathTakesTheSameTimeAtEveryChunkSize(String preset) {
    for (String flow : List.of("0->127 start 0 size 5000001", "0->1 start 0 size 5000001")) {
      double packetsUs = Runs.runFlows(flow, "cluster.preset=" + preset).timeUs();
      for (String chunk : List.of("512", "64KiB", "1MiB", "auto")) {
        assertThat(
                Runs.runFlows(flow, "cluster.preset=" + preset, "network.chunk=" + chunk).timeUs())
            .isCloseTo(packetsUs, withinPercentage(0.5));
      }
    }
  }

  @Test
  void tooLittleCreditForTheRoundTripThrottlesALink() {
    // 100 kB of credit comes back every 20 us, which is 5 GB/s.
    Result result =
        Runs.runFlows(
            "0->1 start 0 size 10000000",
            "network.flow-control=credits",
            "network.buffer=100kB",
            "cluster.link-latency=10us");
    assertThat(result.timeUs()).isCloseTo(2000, withinPercentage(15));
  }

  @Test
  void twoFlowsFromOneGpuShareItsLinkEvenly() {
    FlowReport.Spread times =
        Runs.runFlows("0->1 start 0 size 2000000\n0->2 start 0 size 2000000")
            .workload()
            .as(FlowReport.class)
            .fctUs();
    assertThat(times.min()).isCloseTo(times.max(), withinPercentage(1)).isGreaterThan(80);
  }
}
