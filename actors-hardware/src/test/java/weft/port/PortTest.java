package weft.port;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static weft.device.TestCluster.PACKET_BYTES;
import static weft.device.TestCluster.PACKET_PS;
import static weft.device.TestCluster.US;

import java.util.List;
import org.junit.jupiter.api.Test;
import weft.device.TestCluster;
import weft.device.TestCluster.Flow;
import weft.event.FaultImpacts;

class PortTest {
  private static final String ONE_SWITCH = "cluster { gpus = 4, tiers = 1 }";

  @Test
  void aMessageTakesItsSerialisationOnceAndTheLatencyOfEachLink() {
    TestCluster cluster = new TestCluster(ONE_SWITCH);
    Flow flow = cluster.send(1, 0, 100 * PACKET_BYTES);

    assertThat(cluster.run()).isEqualTo(100 * PACKET_PS + 2 * US);
    assertThat(flow.acknowledgedPs).isEqualTo(flow.arrivedPs + 2 * US);
    assertThat(cluster.port("gpu/1", "leaf/0").sentWireBytes()).isEqualTo(100 * 4160);
    assertThat(cluster.port("leaf/0", "gpu/0").maxQueueBytes()).isZero();
  }

  @Test
  void switchesAndTheReceivingNicAddTheirLatency() {
    TestCluster cluster =
        new TestCluster(ONE_SWITCH, "cluster { switch-latency = 300ns, nic-latency = 500ns }");
    cluster.send(1, 0, PACKET_BYTES);

    assertThat(cluster.run()).isEqualTo(PACKET_PS + 2 * US + 800_000);
  }

  @Test
  void twoSendersShareAnOutputEquallyAndKeepItBusy() {
    TestCluster cluster = new TestCluster(ONE_SWITCH);
    List<Flow> flows = cluster.incast(2, 500 * PACKET_BYTES);

    assertThat(cluster.run()).isCloseTo(1000 * PACKET_PS + 2 * US, withinPercentage(3));
    assertThat(flows.get(0).arrivedPs).isCloseTo(flows.get(1).arrivedPs, withinPercentage(2));
    Port output = cluster.port("leaf/0", "gpu/0");
    assertThat(output.healthyBusyPs()).isEqualTo(1000 * PACKET_PS);
    assertThat(output.contendedPs()).isBetween(900 * PACKET_PS, 1000 * PACKET_PS);
  }

  @Test
  void theHigherTrafficClassGoesFirst() {
    TestCluster cluster = new TestCluster(ONE_SWITCH, "network.classes = 2");
    Flow bulk = cluster.send(1, 0, 200 * PACKET_BYTES).inClass(1);
    Flow urgent = cluster.send(2, 0, 200 * PACKET_BYTES);
    cluster.run();

    assertThat(urgent.arrivedPs).isLessThanOrEqualTo(202 * PACKET_PS + 2 * US);
    assertThat(bulk.arrivedPs).isGreaterThanOrEqualTo(400 * PACKET_PS);
  }

  @Test
  void aLinkAtHalfSpeedTakesTwiceAsLongAndItsFaultIsCharged() {
    TestCluster cluster =
        new TestCluster(
            ONE_SWITCH,
            "faults = [{ at = 0, type = link-degrade, target = \"gpu/1:leaf/0\", to = 0.5 }]");
    cluster.send(1, 0, 100 * PACKET_BYTES);

    assertThat(cluster.run()).isEqualTo(200 * PACKET_PS + 2 * US);
    assertThat(cluster.impacts().impacts())
        .extracting(FaultImpacts.Impact::fabricDelayPs)
        .containsExactly(100 * PACKET_PS);
  }

  @Test
  void aNoisyLinkLosesPacketsAtItsErrorRate() {
    TestCluster cluster =
        new TestCluster(
            ONE_SWITCH,
            "recovery { retransmission = selective-repeat, timeout = 50us }",
            "faults = [{ at = 0, type = link-errors, target = \"gpu/1:leaf/0\", rate = 0.05 }]");
    cluster.send(1, 0, 10_000 * PACKET_BYTES);
    cluster.run();

    assertThat(cluster.deliveredAll()).isTrue();
    assertThat((double) cluster.counters().droppedBytes / cluster.counters().sentBytes)
        .isCloseTo(0.05, withinPercentage(15));
  }
}
