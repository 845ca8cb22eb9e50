package weft.server.live;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import weft.runtime.control.Run;
import weft.runtime.exchange.RunMessage;
import weft.server.http.RefusedRequestException;
import weft.units.Time;

/** Lets a program take a run forward step by step, and read its ports in between. */
public final class Stepping {
  private static final Duration POLL = Duration.ofMillis(10);

  private final LiveRun run;
  private final Steering steering;

  /** The time that the last step was to end at, and the one at which the clock stopped. */
  private volatile long aimPs;

  private volatile long stoodPs;
  private volatile boolean underWay;

  Stepping(LiveRun run, Steering steering) {
    this.run = run;
    this.steering = steering;
  }

  /**
   * Runs for a time, pauses, and returns then or when the run is over. The clock stops between two
   * rounds, and the next step makes up for that.
   */
  public void advance(long byPs) {
    steering.steer(
        () -> {
          if (underWay) {
            throw new RefusedRequestException(
                RefusedRequestException.Reason.WRONG_STATE,
                "run " + run.id() + " is advancing already");
          }
          if (run.engine().isPresent()) {
            run.pause();
          }
          aimPs = (run.nowPs() == stoodPs ? aimPs : run.nowPs()) + byPs;
          run.goUntil(aimPs);
          underWay = true;
          return true;
        });
    try {
      waitWhile(() -> run.engine().isEmpty() && run.status().status().equals(RunStatus.QUEUED));
      steering
          .locked(
              () -> run.engine().filter(any -> run.holdAtPs() != Time.NEVER_PS).map(Run::arrival))
          .ifPresent(CompletableFuture::join);
      steering.locked(
          () -> {
            if (run.engine().isPresent() && run.holdAtPs() != Time.NEVER_PS) {
              run.pause();
            }
            stoodPs = run.nowPs();
            return true;
          });
      waitWhile(() -> run.engine().isEmpty() && run.isStarted() && !run.status().over());
    } finally {
      underWay = false;
    }
  }

  /** As they are now, or were when the run ended. */
  public PortTelemetry ports() {
    RunMessage.Counted counted =
        steering.steer(
            () -> {
              Optional<Run> engine = run.engine();
              Optional<RunMessage.Counted> known =
                  run.telemetry()
                      .counts()
                      .filter(last -> engine.isEmpty() || last.nowPs() == run.nowPs());
              if (engine.isPresent()
                  && (known.isEmpty() || !run.status().status().equals(RunStatus.PAUSED))) {
                return engine
                    .get()
                    .count(steering.patience())
                    .or(() -> run.telemetry().counts().filter(any -> run.engine().isEmpty()))
                    .orElseThrow(steering::notNow);
              }
              return known
                  .or(
                      () ->
                          Optional.of(new RunMessage.Counted(0, new long[0]))
                              .filter(any -> run.nowPs() == 0))
                  .orElseThrow(
                      () ->
                          new RefusedRequestException(
                              RefusedRequestException.Reason.WRONG_STATE,
                              "run "
                                  + run.id()
                                  + " has no counters while it is "
                                  + run.status().status()
                                  + "; see its ports.csv, or advance it"));
            });
    return new PortTelemetry(run.scenario(), counted);
  }

  private static void waitWhile(BooleanSupplier condition) {
    while (condition.getAsBoolean()) {
      Uninterruptibles.sleepUninterruptibly(POLL);
    }
  }
}
