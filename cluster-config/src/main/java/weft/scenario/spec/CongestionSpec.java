package weft.scenario.spec;

import weft.units.Bandwidth;
import weft.units.Bytes;
import weft.units.Time;

/** How a NIC slows down for congestion. */
public sealed interface CongestionSpec {
  /** The schemes, by name. */
  enum Name {
    NONE,
    DCQCN,
    HPCC,
    SWIFT,
    EXTENSION
  }

  /** No congestion control: the NIC sends at line rate. */
  record Off() implements CongestionSpec {}

  /**
   * Switches mark packets, and a marked flow cuts its rate (Zhu et al., 2015).
   *
   * @param markFrom the queue at which marking begins
   * @param markAllFrom the queue at which the probability has risen to {@code markProbability}, and
   *     above which it is 1
   * @param gain the weight of each new sample in the estimate of congestion
   */
  record Dcqcn(
      Bytes markFrom,
      Bytes markAllFrom,
      double markProbability,
      double gain,
      Time decreaseInterval,
      Time increaseInterval,
      Bandwidth additiveStep,
      Bandwidth hyperStep)
      implements CongestionSpec {}

  /**
   * Switches report their load, and a flow sets its window for the target {@code utilisation} (Li
   * et al., 2019).
   */
  record Hpcc(double utilisation) implements CongestionSpec {}

  /**
   * A flow shrinks its window when it meets more queueing than {@code targetDelay} (Kumar et al.,
   * 2020).
   */
  record Swift(Time targetDelay) implements CongestionSpec {}

  /** One of the {@link Extensions}. */
  record Extension(String name) implements CongestionSpec {}
}
