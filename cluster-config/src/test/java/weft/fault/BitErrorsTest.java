package weft.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Test;

class BitErrorsTest {
  /** IEEE 802.3 allows a raw rate of 2.4e-4 with this code, for under 1e-12 after it. */
  @Test
  void theCodeCorrectsWhatTheStandardAllowsAndFailsSteeplyAbove() {
    assertThat(BitErrors.afterCorrection(2.4e-4)).isLessThan(1e-12);
    assertThat(BitErrors.afterCorrection(2e-3)).isBetween(1e-6, 2e-3);
  }

  @Test
  void aRetryCostsARoundTripForEachSpoiltCodeword() {
    double spoilt = 5140 * 1e-7;
    assertThat(BitErrors.speedWithRetry(1e-7, 64_250))
        .isCloseTo((1 - spoilt) / (1 + 100 * spoilt), within(1e-4));
  }
}
