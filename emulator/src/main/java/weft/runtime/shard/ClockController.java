package weft.runtime.shard;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.runtime.exchange.ClockControl;
import weft.runtime.exchange.RunMessage;
import weft.units.Time;

/**
 * Runs in the first member, and turns the coordinator's steering and the wall clock into {@link
 * ClockControl}s.
 */
final class ClockController {
  private static final long SHORTEST_SAMPLE_NANOS = 20_000_000;
  private static final long LONGEST_SAMPLE_NANOS = 400_000_000;

  /** A short run is sampled often enough for a chart. */
  private static final int SAMPLES_SO_FAR = 25;

  /** A run that has fallen behind its pace makes up for only this much. */
  private static final double MOST_CREDIT_NANOS = 250e6;

  private final boolean live;
  private final int timePerSampleCost;
  private final long startedNanos = System.nanoTime();
  private RunMessage.Steering steering;
  private @Nullable String amendment;
  private boolean pendingChange;
  private int unanswered = -1;
  private int answered = -1;
  private int counted;
  private double allowedPs;

  /** One slow sample, on cold code or during a collection, says little about the next. */
  private long lastCostNanos;

  private long lastControlNanos = startedNanos;
  private long nextSampleNanos = startedNanos + SHORTEST_SAMPLE_NANOS;

  /** Samples are spaced {@code timePerSampleCost} times their cost apart, or more. */
  ClockController(RunMessage.Steering steering, boolean live, int timePerSampleCost) {
    this.timePerSampleCost = timePerSampleCost;
    this.steering = steering;
    this.live = live;
  }

  void steer(RunMessage.Steering latest) {
    steering = latest;
    pendingChange = true;
  }

  void amend(String text) {
    amendment = text;
    pendingChange = true;
  }

  /** True if steering or an amendment has come, which should end the shard's sleep. */
  boolean hasPendingChange() {
    return pendingChange;
  }

  /** The control for the next exchange, when the run has reached {@code nowPs}. */
  ClockControl control(long nowPs, boolean save) {
    long nowNanos = System.nanoTime();
    boolean advances = steering.holdAtPs() != Time.NEVER_PS;
    boolean held = steering.held() || (advances && nowPs >= steering.holdAtPs());
    boolean paced = !advances && steering.pace() > 0 && nowPs >= steering.unpacedUntilPs();
    if (!paced) {
      allowedPs = (double) nowPs;
    } else if (!held) {
      double psPerNano = 1e3 / steering.pace();
      allowedPs =
          Math.min(
              allowedPs + (nowNanos - lastControlNanos) * psPerNano,
              nowPs + MOST_CREDIT_NANOS * psPerNano);
    }
    lastControlNanos = nowNanos;
    unanswered = held && answered != steering.number() ? steering.number() : -1;
    long limitPs =
        paced
            ? (long) allowedPs
            : steering.pace() > 0 && !advances ? steering.unpacedUntilPs() : steering.holdAtPs();
    ClockControl control =
        new ClockControl(
            held || amendment != null ? ClockControl.HELD_PS : limitPs,
            steering.cancel(),
            live && nowNanos >= nextSampleNanos,
            steering.counts() > counted,
            save,
            amendment);
    amendment = null;
    pendingChange = false;
    return control;
  }

  /** The answer to the coordinator's pause, once the last control has stopped the clock. */
  Optional<RunMessage.Held> answer(long nowPs) {
    answered = Math.max(answered, unanswered);
    return unanswered < 0 ? Optional.empty() : Optional.of(new RunMessage.Held(unanswered, nowPs));
  }

  void onCounted() {
    counted++;
  }

  void onSampled(long costNanos) {
    long nowNanos = System.nanoTime();
    long wantedNanos =
        Math.min(
            LONGEST_SAMPLE_NANOS,
            SHORTEST_SAMPLE_NANOS + (nowNanos - startedNanos) / SAMPLES_SO_FAR);
    nextSampleNanos =
        nowNanos + Math.max(wantedNanos, timePerSampleCost * Math.min(costNanos, lastCostNanos));
    lastCostNanos = costNanos;
  }
}
