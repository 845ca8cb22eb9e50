package weft.cluster;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.units.Time;

/** The first shard's extra job: it turns the coordinator's orders and the wall clock into cues. */
final class Pacemaker {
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
  private Parcel.Orders orders;
  private @Nullable String amendment;
  private boolean news;
  private int unanswered = -1;
  private double allowedPs;

  /** One dear sample, on cold code or across a collection, says little about the next. */
  private long lastCostNanos;

  private long lastCueNanos = startedNanos;
  private long nextSampleNanos = startedNanos + SHORTEST_SAMPLE_NANOS;

  Pacemaker(Parcel.Orders orders, boolean live) {
    this.orders = orders;
    this.live = live;
  }

  void order(Parcel.Orders latest) {
    orders = latest;
    news = true;
  }

  void amend(String text) {
    amendment = text;
    news = true;
  }

  /** Whether something has come that should not wait for the end of a rest. */
  boolean hasNews() {
    return news;
  }

  /** The cue for the next exchange, when the run has come as far as {@code nowPs}. */
  Cue cue(long nowPs) {
    long nowNanos = System.nanoTime();
    boolean paced = orders.pace() > 0 && nowPs >= orders.unpacedUntilPs();
    if (!paced) {
      allowedPs = (double) nowPs;
    } else if (!orders.held()) {
      double psPerNano = 1e3 / orders.pace();
      allowedPs =
          Math.min(
              allowedPs + (nowNanos - lastCueNanos) * psPerNano,
              nowPs + MOST_CREDIT_NANOS * psPerNano);
    }
    lastCueNanos = nowNanos;
    unanswered = orders.held() && news ? orders.number() : -1;
    long limitPs =
        paced ? (long) allowedPs : orders.pace() > 0 ? orders.unpacedUntilPs() : Time.NEVER_PS;
    Cue cue =
        new Cue(
            orders.held() || amendment != null ? Cue.HELD_PS : limitPs,
            orders.cancel(),
            live && nowNanos >= nextSampleNanos,
            amendment);
    amendment = null;
    news = false;
    return cue;
  }

  /** The answer that the coordinator waits for, once the last cue has stopped the clock. */
  Optional<Parcel.Held> answer(long nowPs) {
    return unanswered < 0 ? Optional.empty() : Optional.of(new Parcel.Held(unanswered, nowPs));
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
