package weft.congestion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;
import static weft.device.TestCluster.PACKET_BYTES;
import static weft.device.TestCluster.US;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import weft.device.TestCluster;
import weft.port.Port;

class SwiftTest {
  private final WindowControl pair = (WindowControl) Schemes.of("swift", "").newQueuePair();

  @Test
  void belowTheTargetDelayTheWindowGrowsByAPacketEachRoundTrip() {
    IntStream.range(0, 50).forEach(packet -> acknowledge(100 * US, 5 * US));

    assertThat(pair.windowBytes() - Schemes.PIPE_BYTES)
        .isCloseTo(PACKET_BYTES, withinPercentage(2));
  }

  @Test
  void aboveTheTargetTheWindowShrinksWithTheExcessDelay() {
    acknowledge(100 * US, 20 * US);

    double targetUs = 4 + 10 * (1 + 1 / Math.sqrt(Schemes.PIPE_BYTES / PACKET_BYTES));
    assertThat(pair.windowBytes())
        .isCloseTo(Schemes.PIPE_BYTES * (1 - 0.8 * (20 - targetUs) / 20), within(1.0));
  }

  @Test
  void theWindowFallsByAtMostHalfInARoundTrip() {
    acknowledge(200 * US, 100 * US);
    acknowledge(250 * US, 100 * US);

    assertThat(pair.windowBytes()).isEqualTo(Schemes.PIPE_BYTES / 2);
  }

  @Test
  void aLossHalvesTheWindowWhichIsThenPacedOverTheRoundTrip() {
    pair.onSend(10 * US, 4000);
    pair.onLoss(10 * US, 4000);

    assertThat(pair.windowBytes()).isEqualTo(Schemes.PIPE_BYTES / 2);
    assertThat(pair.nextSendPs(10 * US)).isEqualTo(10 * US + 2 * 80_000);
  }

  @Test
  void anIncastKeepsTheLinkFullWithoutPauses() {
    TestCluster cluster = Schemes.incast("swift");
    Port output = cluster.port("leaf/0", "gpu/0");

    assertThat((double) output.healthyBusyPs() / output.busyUntilPs()).isGreaterThan(0.97);
    assertThat(cluster.counters().pfcPauses).isZero();
    assertThat(Schemes.incast("none").counters().pfcPauses).isPositive();
  }

  /** A chunk of 4,000 bytes is also 80 ns on the wire. */
  private void acknowledge(long nowPs, long roundTripPs) {
    pair.onFeedback(nowPs, 4000, pair.onSend(nowPs - roundTripPs - 80_000, 4000), 2 * US);
  }
}
