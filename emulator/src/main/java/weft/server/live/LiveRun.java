package weft.server.live;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.engine.core.RunEnding;
import weft.engine.core.ShardSample;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.input.RefusedRequestException;
import weft.runtime.control.Member;
import weft.runtime.control.Run;
import weft.runtime.control.RunRequest;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.Scenario;
import weft.units.Time;

/** One run, from the queue to its result, with all that is needed to steer it. */
public final class LiveRun {
  /** A change of the run waits this long for its clock to stop; less, while a member is silent. */
  private static final Duration LONGEST_HOLD = Duration.ofSeconds(10);

  private static final Duration BRIEF_HOLD = Duration.ofSeconds(2);

  private final Telemetry telemetry;
  private final Journal journal;
  private final RunView view = new RunView(this);
  private final List<Receipt> receipts = new CopyOnWriteArrayList<>();
  private final AtomicInteger losses = new AtomicInteger();

  /** Held while the run is changed. */
  private final ReentrantLock steering = new ReentrantLock();

  private volatile RunStatus stored;
  private volatile Scenario scenario;
  private volatile Supplier<Result> result = this::noResult;
  private volatile long nowPs;
  private volatile double progress;
  private volatile double pace;
  private volatile int jvms;
  private volatile @Nullable Integer position;
  private volatile @Nullable String waitingFor;
  private volatile @Nullable Run run;
  private volatile boolean cancelled;

  /** Restores a run as it was stored. */
  public LiveRun(
      RunStatus stored,
      Scenario scenario,
      Recording recording,
      List<Receipt> receipts,
      Journal journal) {
    this.stored = stored;
    this.scenario = scenario;
    this.telemetry = new Telemetry(scenario, recording);
    this.journal = journal;
    this.receipts.addAll(receipts);
    nowPs = Time.ofMicros(stored.timeUs()).ps();
    progress = stored.progress();
    pace = stored.pace();
    jvms = stored.jvms();
  }

  /** A run that waits for its turn. */
  public static LiveRun queued(String id, Instant submitted, Scenario scenario, Journal journal) {
    return new LiveRun(
        queuedStatus(id, submitted, scenario), scenario, Recording.EMPTY, List.of(), journal);
  }

  public static RunStatus queuedStatus(String id, Instant submitted, Scenario scenario) {
    return new RunStatus(
        id,
        scenario.source().name(),
        RunStatus.QUEUED,
        null,
        scenario.cluster().topology().gpus(),
        0,
        0,
        scenario.engine().pace(),
        0,
        submitted.truncatedTo(ChronoUnit.SECONDS).toString(),
        null,
        ScenarioEdits.subjectOf(key -> ScenarioEdits.valueOf(scenario, key)),
        null,
        null);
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
            nowPs / 1e6,
            progress,
            pace,
            jvms,
            last.submitted(),
            null,
            last.workload(),
            position,
            cancelled && waitingFor == null ? "its cancellation to take effect" : waitingFor);
  }

  public Scenario scenario() {
    return scenario;
  }

  public Telemetry telemetry() {
    return telemetry;
  }

  public RunView view() {
    return view;
  }

  public List<Receipt> receipts() {
    return List.copyOf(receipts);
  }

  /** How often it has lost a member. */
  public int losses() {
    return losses.get();
  }

  public Result result() {
    return result.get();
  }

  /** Whether the engine has it. */
  public boolean isStarted() {
    return run != null;
  }

  /** Says what it waits for, if for anything. */
  public void showWait(@Nullable Integer placeInQueue, @Nullable String what) {
    position = placeInQueue;
    waitingFor = what;
  }

  /** Adds a fault, written as in a scenario. */
  public FaultView inject(String fault) {
    return inject(fault, Optional.empty());
  }

  /** The same, unless a request with the receipt's key has added it already. */
  public FaultView inject(String fault, Optional<Receipt> receipt) {
    return steer(
        () -> {
          Optional<Receipt> earlier =
              receipt.flatMap(
                  own ->
                      receipts.stream().filter(each -> each.key().equals(own.key())).findFirst());
          earlier.ifPresent(first -> first.requireSame(receipt.get()));
          int number = earlier.map(Receipt::fault).orElse(scenario.faults().size());
          if (earlier.isEmpty()) {
            amend(
                atPs -> ScenarioEdits.inject(scenario, fault, atPs),
                receipt.map(own -> own.forFault(number)));
          }
          return view.fault(number);
        });
  }

  public FaultView repair(int number) {
    if (number >= scenario.faults().size()) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN, "run " + id() + " has no fault " + number);
    }
    return steer(
        () -> {
          amend(atPs -> ScenarioEdits.repair(scenario, number, atPs), Optional.empty());
          return view.fault(number);
        });
  }

  /** It is paused even if its clock has yet to stop. */
  public void pause() {
    steer(
        () -> {
          Run started = stored.status().equals(RunStatus.PAUSED) && run == null ? null : started();
          journal.keep(status().as(RunStatus.PAUSED, null));
          if (started != null) {
            started.hold(patience()).ifPresent(ps -> nowPs = ps);
          }
          return change(RunStatus.PAUSED, "Paused");
        });
  }

  /** A run that was paused when its server stopped goes back into the queue. */
  public void resume() {
    steer(
        () -> {
          Run started = stored.status().equals(RunStatus.PAUSED) && run == null ? null : started();
          String to = started == null ? RunStatus.QUEUED : RunStatus.RUNNING;
          journal.keep(status().as(to, null));
          if (started != null) {
            started.release();
          }
          return change(to, "Resumed");
        });
  }

  /** Sets the wall seconds per emulated second. It changes no result. */
  public void setPace(double wallPerEmulated) {
    steer(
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
    steer(
        () -> {
          journal.keep((cancelled && !stored.over() ? cancelledStatus() : status()).named(name));
          stored = stored.named(name);
          return name;
        });
  }

  /** Asks for the run to end. One that the engine does not have ends at once, with no result. */
  public void cancel() {
    steer(
        () -> {
          if (run == null && !stored.over()) {
            RunStatus ended =
                status()
                    .as(
                        Result.CANCELLED,
                        nowPs == 0
                            ? "It was cancelled before it began."
                            : "It was cancelled before it went on.");
            journal.keep(ended);
            stored = ended;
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
        locked(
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
                          new EngineListener(forecast, also),
                          keeper));
              own.setPace(pace);
              own.skipTo(nowPs);
              run = own;
              showWait(null, null);
              stored = stored.as(RunStatus.RUNNING, null);
              return Optional.of(own);
            });
    return started
        .map(own -> own.outcome().join())
        .map(
            outcome ->
                locked(
                    () -> {
                      RunPlan plan = planned.under(scenario);
                      if (outcome.ending().kind() == RunEnding.Kind.CANCELLED) {
                        plan = plan.stoppedAt(outcome.ending().atPs());
                        scenario = plan.scenario();
                      }
                      FinishedRun finished =
                          new FinishedRun(
                              plan, outcome, Duration.ofNanos(System.nanoTime() - startedNanos));
                      finished
                          .reconfigurations()
                          .forEach(
                              change ->
                                  telemetry.note(
                                      Time.ofMicros(change.atUs()).ps(),
                                      "repaired",
                                      "OCS: " + change.describe()));
                      return finished;
                    }));
  }

  /** Stores that it has ended with a result, and then shows that. */
  public void conclude(Result end) {
    locked(
        () -> {
          result = () -> end;
          return end(status().endedWith(end));
        });
  }

  /** The same without a result. */
  public void abort(String why) {
    locked(() -> end(status().as(cancelled ? Result.CANCELLED : Result.FAILED, why)));
  }

  /** Gives a run that is over the way to its stored result. */
  public void readResultFrom(Supplier<Result> reader) {
    result = reader;
  }

  long nowPs() {
    return nowPs;
  }

  private RunStatus end(RunStatus ended) {
    journal.keep(ended);
    stored = ended;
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

  private void amend(LongFunction<Scenario> change, Optional<Receipt> receipt) {
    Run held = run == null && !stored.over() ? null : started();
    try {
      if (held != null) {
        nowPs =
            held.hold(patience())
                .orElseThrow(() -> held.outcome().isDone() ? wrongState() : notNow());
      }
      Scenario amended = change.apply(nowPs);
      journal.keep(amended.source(), Stream.concat(receipts.stream(), receipt.stream()).toList());
      receipt.ifPresent(receipts::add);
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

  private Duration patience() {
    return waitingFor == null ? LONGEST_HOLD : BRIEF_HOLD;
  }

  /** A request does not queue for long behind another that waits. */
  @CanIgnoreReturnValue
  private <T> T steer(Supplier<T> action) {
    if (!Uninterruptibles.tryLockUninterruptibly(steering, patience().plus(BRIEF_HOLD))) {
      throw notNow();
    }
    try {
      return action.get();
    } finally {
      steering.unlock();
    }
  }

  @CanIgnoreReturnValue
  private <T> T locked(Supplier<T> action) {
    steering.lock();
    try {
      return action.get();
    } finally {
      steering.unlock();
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

  private RefusedRequestException notNow() {
    return new RefusedRequestException(
        RefusedRequestException.Reason.NOT_NOW,
        "run "
            + id()
            + " waits for "
            + Objects.requireNonNullElse(waitingFor, "its members")
            + "; nothing was changed, so try again");
  }

  private String change(String to, String event) {
    if (!stored.status().equals(to)) {
      stored = stored.as(to, null);
      telemetry.note(nowPs, to, event);
    }
    return to;
  }

  /** Receives the engine's progress and samples. */
  private final class EngineListener implements RunRequest.Listener {
    private final Forecast forecast;
    private final RunRequest.Listener also;

    EngineListener(Forecast forecast, RunRequest.Listener also) {
      this.forecast = forecast;
      this.also = also;
    }

    @Override
    public void onProgress(RunMessage.Progress reached) {
      nowPs = Math.max(nowPs, reached.nowPs());
      progress =
          Math.max(
              progress,
              forecast.progress(
                  scenario.engine(),
                  reached.nowPs(),
                  reached.deliveredBytes(),
                  reached.excerptShare()));
      also.onProgress(reached);
    }

    @Override
    public void onSample(List<ShardSample> parts, boolean overall) {
      nowPs = Math.max(nowPs, parts.get(0).nowPs());
      telemetry.add(parts, overall);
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
    public void onLoss(String member) {
      telemetry.note(nowPs, "lost", "Lost the worker at " + member);
      losses.incrementAndGet();
      also.onLoss(member);
    }
  }
}
