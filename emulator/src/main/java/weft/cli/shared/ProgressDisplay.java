package weft.cli.shared;

import java.time.Duration;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;
import weft.engine.plan.Forecast;
import weft.runtime.control.RunRequest;
import weft.runtime.exchange.RunMessage;
import weft.scenario.spec.EngineSpec;
import weft.units.Time;

/**
 * A bar with the time remaining, on standard error. It appears only once a run has lasted a moment.
 */
public final class ProgressDisplay implements RunRequest.Listener, AutoCloseable {
  private static final int STEPS = 1000;
  private static final int WIDTH = 79;
  private static final String ERASE_LINE = "\r\033[K";
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);

  /** The launcher knows whether standard error is a terminal; Java 17 cannot tell. */
  private final boolean terminal = Boolean.getBoolean("weft.terminal");

  private final Forecast forecast;
  private final EngineSpec engine;
  private final long createdNanos = System.nanoTime();
  private @Nullable ProgressBar bar;
  private volatile boolean closed;

  public ProgressDisplay(Forecast forecast, EngineSpec engine) {
    this.forecast = forecast;
    this.engine = engine;
  }

  @Override
  public void onLoss(String member) {
    System.err.print(terminal ? ERASE_LINE : "");
    Terminal.warn("the worker at " + member + " was lost; the run starts again on the other JVMs");
  }

  @Override
  public synchronized void onProgress(RunMessage.Progress progress) {
    if (closed) {
      return;
    }
    if (bar == null) {
      boolean endless = !Double.isFinite(forecast.payloadBytes()) && engine.stopAt().isEmpty();
      bar =
          new ProgressBarBuilder()
              .setInitialMax(endless ? -1 : STEPS)
              .setStyle(ProgressBarStyle.ASCII)
              .continuousUpdate()
              .setUpdateIntervalMillis(terminal ? 250 : (int) LOG_INTERVAL.toMillis())
              .setConsumer(new DelegatingProgressBarConsumer(this::show, WIDTH + 10))
              .build();
    }
    bar.stepTo(
            (long)
                (forecast.progress(
                        engine,
                        progress.nowPs(),
                        progress.deliveredBytes(),
                        progress.excerptShare())
                    * STEPS))
        .setExtraMessage("at " + new Time(progress.nowPs()));
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (bar != null) {
      bar.close();
      System.err.print(terminal ? ERASE_LINE : "");
    }
  }

  /** Drops the bar's count of steps, and labels its two times. */
  private void show(String line) {
    String text =
        line.replaceFirst("\\] +\\d+/[\\d?]+ \\((\\S+) / (\\S+)\\)", "] $2 left,")
            .replace("? left, ", "")
            .stripTrailing();
    // A log gets no line from a run that is over in moments.
    if (!closed && (terminal || System.nanoTime() - createdNanos >= LOG_INTERVAL.toNanos())) {
      System.err.print(terminal ? ERASE_LINE + text : text + "\n");
    }
  }
}
