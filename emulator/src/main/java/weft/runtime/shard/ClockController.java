package weft.runtime.shard;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.runtime.exchange.ClockControl;
import weft.runtime.exchange.RunMessage;
import weft.units.Time;

/** The first shard's extra job: it turns the coordinator's orders and the wall clock into cues. */
final class ClockController {
  private static final long SHORTEST_SAMPLE_NANOS = 20_000_000;
  private static final long LONGEST_SAMPLE_NANOS = 400_000_000;

  /** A short run is sampled often enough for a chart. */
  private static final int SAMPLES_SO_FAR = 25;

  /** Samples of a large run come more rarely, so that they take only this part of its time. */
  private static final int TIME_PER_SAMPLE_COST = 50;

  /** A run that has fallen behind its pace makes up for only this much. */
  private static final double MOST_CREDIT_NANOS = 250e6;

  private final boolean live;
  private final long startedNanos = System.nanoTime();
  private RunMessage.Steering steering;
  private @Nullable String amendment;
  private boolean pendingChange;
  private int unanswered = -1;
  private double allowedPs;

  /** One dear sample, on cold code or across a collection, says little about the next. */
  private long lastCostNanos;

  private long lastControlNanos = startedNanos;
  private long nextSampleNanos = startedNanos + SHORTEST_SAMPLE_NANOS;

  ClockController(RunMessage.Steering steering, boolean live) {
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

  /** Whether something has come that should not wait for the end of a rest. */
  boolean hasPendingChange() {
    return pendingChange;
  }

  /** The cue for the next exchange, when the run has come as far as {@code nowPs}. */
  ClockControl control(long nowPs) {
    long nowNanos = System.nanoTime();
    boolean paced = steering.pace() > 0 && nowPs >= steering.unpacedUntilPs();
    if (!paced) {
      allowedPs = (double) nowPs;
    } else if (!steering.held()) {
      double psPerNano = 1e3 / steering.pace();
      allowedPs =
          Math.min(
              allowedPs + (nowNanos - lastControlNanos) * psPerNano,
              nowPs + MOST_CREDIT_NANOS * psPerNano);
    }
    lastControlNanos = nowNanos;
    unanswered = steering.held() && pendingChange ? steering.number() : -1;
    long limitPs =
        paced ? (long) allowedPs : steering.pace() > 0 ? steering.unpacedUntilPs() : Time.NEVER_PS;
    ClockControl control =
        new ClockControl(
            steering.held() || amendment != null ? ClockControl.HELD_PS : limitPs,
            steering.cancel(),
            live && nowNanos >= nextSampleNanos,
            amendment);
    amendment = null;
    pendingChange = false;
    return control;
  }

  /** The answer that the coordinator waits for, once the last cue has stopped the clock. */
  Optional<RunMessage.Held> answer(long nowPs) {
    return unanswered < 0 ? Optional.empty() : Optional.of(new RunMessage.Held(unanswered, nowPs));
  }

  void onSampled(long costNanos) {
    long nowNanos = System.nanoTime();
    long wantedNanos =
        Math.min(
            LONGEST_SAMPLE_NANOS,
            SHORTEST_SAMPLE_NANOS + (nowNanos - startedNanos) / SAMPLES_SO_FAR);
    nextSampleNanos =
        nowNanos + Math.max(wantedNanos, TIME_PER_SAMPLE_COST * Math.min(costNanos, lastCostNanos));
    lastCostNanos = costNanos;
  }
}
