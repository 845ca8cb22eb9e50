package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import weft.e2e.support.Runs;
import weft.workload.progress.ProgressLog;

class TriggerTest {
  private static final long LINK_PS = 1_000_000;

  @Test
  void aOneshotStartsItsFlowsWhenTheLastAcknowledgementIsBack() {
    List<ProgressLog.FlowRow> flows =
        flows(
            """
            0->1 start 5000000 size 100000 send_done_trigger 1
            0->2 trigger 1 size 100000
            9->3 trigger 1 size 100000
            trigger id 1 oneshot
            """);
    assertThat(flows)
        .extracting(ProgressLog.FlowRow::startPs)
        .containsExactly(5_000_000L, flows.get(0).endPs(), flows.get(0).endPs() + LINK_PS);
  }

  @Test
  void aReceiveTriggerFiresOnePathBeforeTheSenderKnows() {
    List<ProgressLog.FlowRow> flows =
        flows(
            "0->1 start 0 size 100000 recv_done_trigger 1\n"
                + "1->2 trigger 1 size 100000\n"
                + "trigger id 1 oneshot");
    assertThat(flows.get(1).startPs()).isEqualTo(flows.get(0).endPs() - 2 * LINK_PS);
  }

  @Test
  void aBarrierWaitsForTheSlowest() {
    List<ProgressLog.FlowRow> flows =
        flows(
            """
            0->1 start 0 size 100000 send_done_trigger 1
            2->3 start 0 size 900000 send_done_trigger 1
            2->0 trigger 1 size 1
            trigger id 1 barrier count 2
            """);
    assertThat(flows.get(2).startPs()).isEqualTo(flows.get(1).endPs());
  }

  @Test
  void aMultishotStartsOneFlowEachTime() {
    List<ProgressLog.FlowRow> flows =
        flows(
            """
            0->1 start 0 size 100000 send_done_trigger 1
            0->2 trigger 1 size 100000 send_done_trigger 1
            0->3 trigger 1 size 100000 send_done_trigger 1
            trigger id 1 multishot
            """);
    assertThat(flows)
        .extracting(ProgressLog.FlowRow::startPs)
        .containsExactly(0L, flows.get(0).endPs(), flows.get(1).endPs());
  }

  private static List<ProgressLog.FlowRow> flows(String matrix) {
    return Runs.flows(Runs.finish(Runs.readFlows(matrix, "cluster.gpus=16"), 2));
  }
}
