package weft.congestion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;
import static weft.device.TestCluster.PACKET_BYTES;
import static weft.device.TestCluster.US;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.device.TestCluster;
import weft.event.ChunkField;
import weft.event.ShardContext;

class DcqcnTest {
  private static final double LINE_BYTES_PER_PS = 0.05;
  private static final int WIRE_BYTES = 4000;

  private final CongestionScheme scheme =
      Schemes.of(
          "dcqcn",
          "network { ecn { min = 100KB, max = 400KB }, dcqcn { increase-interval = 300us, gain ="
              + " 0.5 } }");
  private final RateControl pair = scheme.newQueuePair();

  @Test
  void aFlowStartsAtLineRateAndItsFirstMarkHalvesIt() {
    assertThat(pair.nextSendPs(0)).isZero();

    mark(0);

    assertThat(rateShare(0)).isCloseTo(0.5, withinPercentage(0.1));
  }

  @Test
  void marksCutTheRateAtMostOnceInEachInterval() {
    mark(0);
    mark(4 * US - 1);
    assertThat(rateShare(4 * US - 1)).isCloseTo(0.5, withinPercentage(0.1));

    mark(4 * US);
    assertThat(rateShare(4 * US)).isCloseTo(0.25, withinPercentage(0.1));
  }

  @Test
  void aRareMarkCutsLessBecauseAlphaHasDecayed() {
    mark(0);
    mark(8 * US);

    double alpha = 0.5 * 0.5 + 0.5;
    assertThat(rateShare(8 * US)).isCloseTo(0.5 * (1 - alpha / 2), withinPercentage(0.1));
  }

  @Test
  void eachQuietPeriodRecoversHalfOfWhatWasCut() {
    mark(0);

    assertThat(rateShare(300 * US)).isCloseTo(0.75, withinPercentage(0.1));
    assertThat(rateShare(600 * US)).isCloseTo(0.875, withinPercentage(0.1));
  }

  @ParameterizedTest
  @CsvSource({"100000, 0", "250000, 0.1", "400000, 0.2", "400001, 1"})
  void markingRisesWithTheQueueBetweenItsThresholds(long queuedBytes, double share) {
    ShardContext context = Schemes.context(new TestCluster());
    CongestionMarker marker = scheme.newMarker(context, 1);
    int chunk = context.chunks().create();
    context.chunks().set(chunk, ChunkField.BYTES, 20_000 * PACKET_BYTES);

    marker.mark(chunk, queuedBytes);

    assertThat(context.counters().ecnMarks / 20_000.0).isCloseTo(share, within(0.01));
    assertThat(context.chunks().has(chunk, ChunkField.WANTS_FEEDBACK)).isEqualTo(share > 0);
  }

  private void mark(long nowPs) {
    pair.onFeedback(nowPs, WIRE_BYTES, 1, 2 * US);
  }

  private double rateShare(long nowPs) {
    pair.onSend(nowPs, WIRE_BYTES);
    return WIRE_BYTES / LINE_BYTES_PER_PS / (pair.nextSendPs(nowPs) - nowPs);
  }
}
