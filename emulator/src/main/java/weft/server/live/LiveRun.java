package weft.server.live;

import com.google.common.base.Suppliers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.engine.core.RunEnding;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.runtime.control.Member;
import weft.runtime.control.Run;
import weft.runtime.control.RunRequest;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.spec.Scenario;
import weft.server.http.RefusedRequestException;
import weft.units.Time;

/** One run, from the queue to its result, with all that is needed to steer it. */
public final class LiveRun {
  private final Supplier<Telemetry> telemetry;
  private final Journal journal;
  private final RunView view = new RunView(this);
  private final Injections injections;
  private final Steering steering;
  private final Stepping stepping;
  private final RunProgress reached;
  private volatile long holdAtPs = Time.NEVER_PS;

  private volatile RunStatus stored;
  private volatile Scenario scenario;
  private volatile Supplier<Result> result = this::noResult;

  private volatile double pace;

  private volatile @Nullable Integer position;

  private volatile @Nullable Run run;
  private volatile boolean wasStarted;
  private volatile boolean cancelled;

  private volatile @Nullable Runnable endFurtherRuns;

  /** Restores a run as it was stored. Its recording is read when it is first needed. */
  public LiveRun(
      RunStatus stored,
      Scenario scenario,
      Supplier<Recording> recording,
      List<Receipt> receipts,
      Journal journal) {
    this.stored = stored;
    this.scenario = scenario;
    this.telemetry = Suppliers.memoize(() -> new Telemetry(scenario, recording.get()));
    this.journal = journal;
    steering = new Steering(stored.id());
    injections = new Injections(this, steering, receipts);
    stepping = new Stepping(this, steering);
    reached = new RunProgress(stored);
    pace = stored.pace();
  }

  /** A run that waits for its turn. */
  public static LiveRun queued(String id, Instant submitted, Scenario scenario, Journal journal) {
    return new LiveRun(
        RunStatus.queued(id, submitted, scenario),
        scenario,
        () -> Recording.EMPTY,
        List.of(),
        journal);
  }

  public String id() {
    return stored.id();
  }

  public RunStatus status() {
    RunStatus last = stored;
    return last.over()
        ? last
        : new RunStatus(
            last.id(),
            last.name(),
            last.status(),
            null,
            last.gpus(),
            nowPs() / 1e6,
            reached.share(),
            pace,
            reached.jvms(),
            last.submitted(),
            null,
            last.workload(),
            position,
            steering.waitingFor().orElse(cancelled ? "its cancellation to take effect" : null),
            reached.saveFailure());
  }

  public Scenario scenario() {
    return scenario;
  }

  public Telemetry telemetry() {
    return telemetry.get();
  }

  public RunView view() {
    return view;
  }

  public Injections injections() {
    return injections;
  }

  public Stepping stepping() {
    return stepping;
  }

  /** How often it has lost a member. */
  public int losses() {
    return reached.losses();
  }

  public int failedSaves() {
    return reached.failedSaves();
  }

  public Result result() {
    return result.get();
  }

  /** Whether the engine has it, or has had it. */
  public boolean isStarted() {
    return wasStarted;
  }

  /** Says what it waits for, if for anything. */
  public void showWait(@Nullable Integer placeInQueue, @Nullable String what) {
    position = placeInQueue;
    steering.waitFor(what);
  }

  /** It is paused even if its clock has yet to stop. */
  public void pause() {
    steering.steer(
        () -> {
          Run started = stored.status().equals(RunStatus.PAUSED) && run == null ? null : started();
          journal.keep(status().as(RunStatus.PAUSED, null));
          if (started != null) {
            started.hold(steering.patience()).ifPresent(reached::standAt);
            started.endAdvance();
          }
          holdAtPs = Time.NEVER_PS;
          return change(RunStatus.PAUSED, "Paused");
        });
  }

  /** A run that was paused when its server stopped goes back into the queue. */
  public void resume() {
    goUntil(Time.NEVER_PS);
  }

  /**
   * The same, at full speed and only up to a time. If its server stops before then, it is paused.
   */
  void goUntil(long ps) {
    steering.steer(
        () -> {
          boolean waits =
              run == null
                  && !stored.over()
                  && (ps != Time.NEVER_PS || stored.status().equals(RunStatus.PAUSED));
          Run started = waits ? null : started();
          String to = started == null ? RunStatus.QUEUED : RunStatus.RUNNING;
          journal.keep(status().as(ps == Time.NEVER_PS ? to : RunStatus.PAUSED, null));
          holdAtPs = ps;
          if (started != null) {
            started.holdAt(ps);
          }
          return change(to, "Resumed");
        });
  }

  /** Sets the wall seconds per emulated second. It changes no result. */
  public void setPace(double wallPerEmulated) {
    steering.steer(
        () -> {
          Run started = started();
          double before = pace;
          try {
            pace = wallPerEmulated;
            journal.keep(status());
            before = pace;
          } finally {
            pace = before;
          }
          started.setPace(wallPerEmulated);
          return pace;
        });
  }

  /** Lets a run whose job hangs go at full speed to the end of that wait. */
  public void skipWait() {
    started()
        .skipTo(
            Time.ofMicros(
                    view.hang()
                        .orElseThrow(
                            () ->
                                new RefusedRequestException(
                                    RefusedRequestException.Reason.WRONG_STATE,
                                    "the job of run " + id() + " does not hang"))
                        .untilUs())
                .ps());
  }

  public void rename(String name) {
    steering.steer(
        () -> {
          journal.keep((cancelled && !stored.over() ? cancelledStatus() : status()).named(name));
          stored = stored.named(name);
          return name;
        });
  }

  /** Asks for the run to end. One that the engine does not have ends at once, with no result. */
  public void cancel() {
    steering.steer(
        () -> {
          if (run == null && !stored.over()) {
            RunStatus ended =
                status()
                    .as(
                        Result.CANCELLED,
                        nowPs() == 0
                            ? "It was cancelled before it began."
                            : "It was cancelled before it went on.");
            journal.keep(ended);
            stored = ended;
          } else if (endFurtherRuns != null && !stored.over()) {
            cancelled = true;
            endFurtherRuns.run();
          } else if (!cancelled || stored.over()) {
            Run started = started();
            journal.keep(cancelledStatus());
            cancelled = true;
            started.cancel();
          }
          return true;
        });
  }

  /**
   * Runs it to its end, unless it has been cancelled. It goes on looking unfinished until {@link
   * #conclude}, so that its result can be stored first.
   */
  public Optional<FinishedRun> execute(
      Member member, ShardPlacement.Chooser chooser, Forecast forecast, RunRequest.Listener also) {
    return execute(member, chooser, forecast, also, Optional.empty());
  }

  /** The same, going on from what a keeper has, and giving it each save. */
  public Optional<FinishedRun> execute(
      Member member,
      ShardPlacement.Chooser chooser,
      Forecast forecast,
      RunRequest.Listener also,
      Optional<RunRequest.Keeper> keeper) {
    long startedNanos = System.nanoTime();
    RunPlan planned = RunPlan.of(scenario);
    Optional<Run> started =
        steering.locked(
            () -> {
              if (!stored.status().equals(RunStatus.QUEUED)) {
                return Optional.empty();
              }
              Run own =
                  member.run(
                      new RunRequest(
                          planned.under(scenario),
                          chooser,
                          true,
                          reached.listener(telemetry(), forecast, scenario.engine(), also),
                          keeper,
                          holdAtPs));
              own.setPace(pace);
              own.skipTo(nowPs());
              run = own;
              wasStarted = true;
              showWait(null, null);
              stored = stored.as(RunStatus.RUNNING, null);
              return Optional.of(own);
            });
    return started
        .map(own -> own.outcome().join())
        .map(
            outcome ->
                steering.locked(
                    () -> {
                      RunPlan plan = planned.under(scenario);
                      if (outcome.ending().kind() == RunEnding.Kind.CANCELLED
                          && !scenario
                              .engine()
                              .stopAt()
                              .equals(Optional.of(new Time(outcome.ending().atPs())))) {
                        plan = plan.stoppedAt(outcome.ending().atPs());
                        scenario = plan.scenario();
                      }
                      FinishedRun finished =
                          new FinishedRun(
                              plan, outcome, Duration.ofNanos(System.nanoTime() - startedNanos));
                      finished.reconfigurations().forEach(telemetry()::note);
                      return finished;
                    }));
  }

  /**
   * The run itself is over. From now on, to cancel it is to end the further runs for its result, in
   * this way.
   */
  public void cancelsFrom(Runnable ending) {
    steering.locked(
        () -> {
          endFurtherRuns = ending;
          if (cancelled) {
            ending.run();
          }
          return true;
        });
  }

  /** Stores that it has ended with a result, and then shows that. */
  public void conclude(Result end) {
    steering.locked(
        () -> {
          result = () -> end;
          return end(status().endedWith(end));
        });
  }

  /** The same without a result. */
  public void abort(String why) {
    steering.locked(() -> end(status().as(cancelled ? Result.CANCELLED : Result.FAILED, why)));
  }

  /** Gives a run that is over the way to its stored result. */
  public void readResultFrom(Supplier<Result> reader) {
    result = reader;
  }

  /** Present while the engine has it. */
  Optional<Run> engine() {
    return Optional.ofNullable(run).filter(own -> !own.outcome().isDone() && !cancelled);
  }

  long holdAtPs() {
    return holdAtPs;
  }

  long nowPs() {
    return reached.nowPs();
  }

  private RunStatus end(RunStatus ended) {
    journal.keep(ended);
    stored = ended;
    // Both hold all that the shards reported.
    run = null;
    endFurtherRuns = null;
    return ended;
  }

  private RunStatus cancelledStatus() {
    return status()
        .as(Result.CANCELLED, "It was cancelled, and the server stopped before it had the result.");
  }

  private Result noResult() {
    RunStatus now = stored;
    throw new RefusedRequestException(
        RefusedRequestException.Reason.WRONG_STATE,
        "run "
            + id()
            + " has no result: it is "
            + now.status()
            + (now.reason() == null ? "" : ". " + now.reason()));
  }

  /** Stops the clock for a change of the scenario, and stores that with the receipts. */
  void amend(LongFunction<Scenario> change, List<Receipt> receipts) {
    Run held = run == null && !stored.over() ? null : started();
    try {
      if (held != null) {
        reached.standAt(
            held.hold(steering.patience())
                .orElseThrow(() -> held.outcome().isDone() ? wrongState() : steering.notNow()));
      }
      Scenario amended = change.apply(nowPs());
      journal.keep(amended.source(), receipts);
      scenario = amended;
      if (held != null) {
        held.amend(amended.source());
      }
    } finally {
      if (held != null && stored.status().equals(RunStatus.RUNNING)) {
        held.release();
      }
    }
  }

  private Run started() {
    Run own = run;
    if (own == null || own.outcome().isDone() || cancelled) {
      throw wrongState();
    }
    return own;
  }

  private RefusedRequestException wrongState() {
    return new RefusedRequestException(
        RefusedRequestException.Reason.WRONG_STATE,
        "run "
            + id()
            + (run == null && !stored.over() ? " is still " + stored.status() : " has ended"));
  }

  private String change(String to, String event) {
    if (!stored.status().equals(to)) {
      stored = stored.as(to, null);
      telemetry().note(nowPs(), to, event);
    }
    return to;
  }
}
