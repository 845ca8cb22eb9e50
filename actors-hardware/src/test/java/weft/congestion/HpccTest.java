package weft.congestion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static weft.device.TestCluster.US;

import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import weft.device.TestCluster;
import weft.port.Port;
import weft.units.Time;

class HpccTest {
  private static final int FULL_LOAD = 1 << 16;

  /** The 5% of the pipe that the target leaves free, shared by 16 flows. */
  private static final double STEP_BYTES = 625;

  private final WindowControl pair = (WindowControl) Schemes.of("hpcc", "").newQueuePair();

  @Test
  void theWindowScalesByTheTargetOverTheLoadOfTheBusiestLink() {
    report(10 * US, 2);

    assertThat(pair.windowBytes())
        .isCloseTo(Schemes.PIPE_BYTES * 0.95 / 2 + STEP_BYTES, within(1.0));
  }

  @Test
  void acksOfOneRoundTripDoNotCompound() {
    report(US, 2);
    double once = pair.windowBytes();
    report(2 * US, 2);

    assertThat(pair.windowBytes()).isEqualTo(once);
  }

  @Test
  void anIdleLinkIsProbedInFiveSmallStepsAndThenFilledAtOnce() {
    report(10 * US, 2);
    double cut = pair.windowBytes();
    LongStream.rangeClosed(2, 6).forEach(trip -> report(trip * 10 * US, 0.25));
    assertThat(pair.windowBytes()).isCloseTo(cut + 5 * STEP_BYTES, within(1.0));

    report(70 * US, 0.25);
    assertThat(pair.windowBytes()).isEqualTo(Schemes.PIPE_BYTES);
  }

  @Test
  void aFullWindowStopsTheFlowUntilAnAckComes() {
    IntStream.range(0, 51).forEach(packet -> pair.onSend(0, 4000));
    assertThat(pair.nextSendPs(0)).isEqualTo(Time.NEVER_PS);

    pair.onFeedback(4 * US, 4000, FULL_LOAD / 2, 2 * US);
    assertThat(pair.nextSendPs(4 * US)).isEqualTo(4 * US);
  }

  @Test
  void anIncastRunsNearTheTargetUtilisationAndQueuesOnlyItsFirstWindows() {
    TestCluster cluster = Schemes.incast("hpcc");
    Port output = cluster.port("leaf/0", "gpu/0");

    assertThat((double) output.healthyBusyPs() / output.busyUntilPs()).isBetween(0.93, 0.99);
    assertThat((double) output.maxQueueBytes()).isLessThan(7 * Schemes.PIPE_BYTES);
    assertThat(cluster.counters().pfcPauses).isZero();
  }

  private void report(long nowPs, double load) {
    pair.onSend(nowPs, 4000);
    pair.onFeedback(nowPs, 4000, (int) (load * FULL_LOAD), 2 * US);
  }
}
