package weft.server.live;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import weft.engine.core.ShardSample;
import weft.engine.plan.Forecast;
import weft.runtime.control.RunRequest;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.spec.EngineSpec;
import weft.units.Time;

/** How far a run has come, as its engine reports it. */
final class RunProgress {

  private final AtomicInteger losses = new AtomicInteger();
  private final AtomicInteger failedSaves = new AtomicInteger();
  private volatile @Nullable String saveFailure;
  private volatile long nowPs;
  private volatile double share;
  private volatile int jvms;

  RunProgress(RunStatus stored) {
    nowPs = Time.ofMicros(stored.timeUs()).ps();
    share = stored.progress();
    jvms = stored.jvms();
  }

  long nowPs() {
    return nowPs;
  }

  double share() {
    return share;
  }

  int jvms() {
    return jvms;
  }

  int losses() {
    return losses.get();
  }

  int failedSaves() {
    return failedSaves.get();
  }

  /** Why the latest save failed, if it did. */
  @Nullable String saveFailure() {
    return saveFailure;
  }

  void standAt(long ps) {
    nowPs = ps;
  }

  RunRequest.Listener listener(
      Telemetry telemetry, Forecast forecast, EngineSpec engine, RunRequest.Listener also) {
    return new RunRequest.Listener() {
      @Override
      public void onProgress(RunMessage.Progress reached) {
        nowPs = Math.max(nowPs, reached.nowPs());
        share =
            Math.max(
                share,
                forecast.progress(
                    engine, reached.nowPs(), reached.deliveredBytes(), reached.excerptShare()));
        also.onProgress(reached);
      }

      @Override
      public void onSample(List<ShardSample> parts, boolean overall) {
        nowPs = Math.max(nowPs, parts.get(0).nowPs());
        telemetry.add(parts, overall);
      }

      @Override
      public void onCounts(RunMessage.Counted counts) {
        telemetry.keep(counts);
      }

      @Override
      public void onStart(ShardPlacement placement, long fromPs) {
        jvms = placement.members().size();
        telemetry.note(
            nowPs,
            "started",
            (nowPs + fromPs == 0 ? "Started on " : "Catching up from " + new Time(fromPs) + " on ")
                + jvms
                + (jvms == 1 ? " JVM" : " JVMs"));
      }

      @Override
      public void onSave(Optional<String> failure) {
        failedSaves.addAndGet(failure.isPresent() ? 1 : 0);
        if (failure.isPresent() && saveFailure == null) {
          telemetry.note(nowPs, "lost", "It could not be saved: " + failure.get());
        }
        saveFailure = failure.orElse(null);
        also.onSave(failure);
      }

      @Override
      public void onLoss(String member) {
        telemetry.note(nowPs, "lost", "Lost the worker at " + member);
        losses.incrementAndGet();
        also.onLoss(member);
      }
    };
  }
}
