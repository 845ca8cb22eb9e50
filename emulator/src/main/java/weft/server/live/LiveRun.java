package weft.server.live;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.engine.core.RunEnding;
import weft.engine.core.ShardSample;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.fault.HealthTimeline;
import weft.input.RefusedRequestException;
import weft.runtime.control.Member;
import weft.runtime.control.Run;
import weft.runtime.control.RunOutcome;
import weft.runtime.control.RunRequest;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.units.Time;

/** One run, from the queue to its result, with all that is needed to watch and steer it. */
public final class LiveRun {
  private static final int FAULTS_SHOWN = 200;

  /** An injection happens within this long of the time that the run stands at. */
  private static final long AT_ONCE_PS = 1000;

  private final RunStatus initial;
  private final Telemetry telemetry;
  private final Consumer<ScenarioSource> scenarioStore;

  /**
   * Held during a pause, an injection or a repair, which may have to wait until the shards are
   * built.
   */
  private final Object steeringLock = new Object();

  private volatile Scenario scenario;
  private volatile String status;
  private volatile @Nullable String reason;
  private volatile @Nullable Result result;
  private volatile long nowPs;
  private volatile double progress;
  private volatile double pace;
  private volatile int jvms;
  private final AtomicInteger losses = new AtomicInteger();
  private @Nullable Run run;
  private @Nullable HealthTimeline health;

  /** What the page polls for. */
  public record Update(
      RunStatus run,
      @Nullable ChartPoint latest,
      List<ChartPoint> frames,
      List<Recording.RunEvent> events,
      List<FaultView> faults,
      List<PortLoads.HotPort> hotPorts) {}

  /**
   * Restores a run. {@code scenarioStore} stores each change of the scenario before it takes
   * effect.
   */
  public LiveRun(
      RunStatus initial,
      Scenario scenario,
      Recording recording,
      @Nullable Result result,
      Consumer<ScenarioSource> scenarioStore) {
    this.initial = initial;
    this.scenario = scenario;
    this.telemetry = new Telemetry(scenario, recording);
    this.scenarioStore = scenarioStore;
    this.result = result;
    status = initial.status();
    reason = initial.reason();
    nowPs = Time.ofMicros(initial.timeUs()).ps();
    progress = initial.progress();
    pace = initial.pace();
    jvms = initial.jvms();
  }

  /** A run that waits for its turn. */
  public static LiveRun queued(
      String id, Instant submitted, Scenario scenario, Consumer<ScenarioSource> keeper) {
    RunStatus status =
        new RunStatus(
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
            null);
    return new LiveRun(status, scenario, Recording.EMPTY, null, keeper);
  }

  public String id() {
    return initial.id();
  }

  public RunStatus status() {
    return statusWith(result);
  }

  /** The status that it has, or would have, with a result. */
  public RunStatus statusWith(@Nullable Result end) {
    return end == null
        ? new RunStatus(
            id(),
            initial.name(),
            status,
            reason,
            initial.gpus(),
            nowPs / 1e6,
            progress,
            pace,
            jvms,
            initial.submitted(),
            null)
        : new RunStatus(
            id(),
            initial.name(),
            end.status(),
            end.reason(),
            initial.gpus(),
            end.timeUs(),
            end.status().equals(Result.COMPLETED) ? 1 : progress,
            pace,
            jvms,
            initial.submitted(),
            end.digest());
  }

  public Scenario scenario() {
    return scenario;
  }

  public Telemetry telemetry() {
    return telemetry;
  }

  /** The temperature of its hottest rack now. */
  public double hottestC() {
    Scenario current = scenario;
    return current.cluster().energy().thermal().hottestC(current.faults(), nowPs);
  }

  /** How often it has lost a member. */
  public int losses() {
    return losses.get();
  }

  public Result result() {
    Result end = result;
    if (end == null) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.WRONG_STATE,
          "run "
              + id()
              + " has no result: it is "
              + status
              + (reason == null ? "" : ". " + reason));
    }
    return end;
  }

  public List<FaultView> faults() {
    Scenario current = scenario;
    return IntStream.range(0, current.faults().size())
        .mapToObj(number -> FaultView.of(current, number, nowPs + AT_ONCE_PS))
        .toList();
  }

  /** The frames after one, and everything else as it is now. */
  public Update update(long afterFrame) {
    List<FaultView> faults = faults();
    return new Update(
        status(),
        telemetry.latest(),
        telemetry.framesAfter(afterFrame),
        telemetry.events(),
        faults.subList(Math.max(0, faults.size() - FAULTS_SHOWN), faults.size()),
        telemetry.hotPorts());
  }

  public synchronized FabricMap map() {
    Scenario current = scenario;
    if (health == null || !health.faults().equals(current.faults())) {
      health = new HealthTimeline(current.cluster().topology(), current.faults());
    }
    return new FabricMap(current, health, telemetry.portLoads(), nowPs + AT_ONCE_PS);
  }

  /** Adds a fault, written as in a scenario. */
  public FaultView inject(String fault) {
    Scenario amended = amend(atPs -> ScenarioEdits.inject(scenario, fault, atPs));
    return FaultView.of(amended, amended.faults().size() - 1, nowPs + AT_ONCE_PS);
  }

  public FaultView repair(int number) {
    if (number >= scenario.faults().size()) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN, "run " + id() + " has no fault " + number);
    }
    return FaultView.of(
        amend(atPs -> ScenarioEdits.repair(scenario, number, atPs)), number, nowPs + AT_ONCE_PS);
  }

  public void pause() {
    synchronized (steeringLock) {
      hold(started());
      change(RunStatus.PAUSED, "Paused");
    }
  }

  public void resume() {
    synchronized (steeringLock) {
      started().release();
      change(RunStatus.RUNNING, "Resumed");
    }
  }

  /** Sets the wall seconds per emulated second. It changes no result, and is not saved. */
  public void setPace(double wallPerEmulated) {
    synchronized (steeringLock) {
      started().setPace(wallPerEmulated);
      pace = wallPerEmulated;
    }
  }

  /** Asks for the run to end. One that is still queued ends at once, with no result. */
  public void cancel() {
    synchronized (steeringLock) {
      if (status.equals(RunStatus.QUEUED)) {
        abort(Result.CANCELLED, "It was cancelled before it began.");
      } else {
        started().cancel();
      }
    }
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
    Run started;
    RunPlan plan;
    synchronized (steeringLock) {
      if (!status.equals(RunStatus.QUEUED)) {
        return Optional.empty();
      }
      plan = RunPlan.of(scenario);
      started =
          member.run(
              new RunRequest(plan, chooser, true, new EngineListener(forecast, also), keeper));
      run = started;
      status = RunStatus.RUNNING;
    }
    RunOutcome outcome = started.outcome().join();
    synchronized (steeringLock) {
      plan = plan.under(scenario);
      if (outcome.ending().kind() == RunEnding.Kind.CANCELLED) {
        plan = plan.stoppedAt(outcome.ending().atPs());
        scenario = plan.scenario();
      }
      FinishedRun finished =
          new FinishedRun(plan, outcome, Duration.ofNanos(System.nanoTime() - startedNanos));
      finished
          .reconfigurations()
          .forEach(
              change ->
                  telemetry.note(
                      Time.ofMicros(change.atUs()).ps(), "repaired", "OCS: " + change.describe()));
      return Optional.of(finished);
    }
  }

  public void conclude(Result end) {
    result = end;
  }

  /** Ends it without a result. */
  public void abort(String endStatus, String why) {
    reason = why;
    status = endStatus;
  }

  private Scenario amend(LongFunction<Scenario> change) {
    synchronized (steeringLock) {
      Run held = status.equals(RunStatus.QUEUED) ? null : started();
      try {
        Scenario amended = change.apply(held == null ? 0 : hold(held));
        scenarioStore.accept(amended.source());

        scenario = amended;
        if (held != null) {
          held.amend(amended.source());
        }
        return amended;
      } finally {
        if (held != null && status.equals(RunStatus.RUNNING)) {
          held.release();
        }
      }
    }
  }

  private long hold(Run started) {
    nowPs = started.hold().orElseThrow(this::wrongState);
    return nowPs;
  }

  private Run started() {
    if (run == null || run.outcome().isDone()) {
      throw wrongState();
    }
    return run;
  }

  private RefusedRequestException wrongState() {
    return new RefusedRequestException(
        RefusedRequestException.Reason.WRONG_STATE,
        "run " + id() + (status.equals(RunStatus.QUEUED) ? " is still queued" : " has ended"));
  }

  private void change(String to, String event) {
    if (!status.equals(to)) {
      status = to;
      telemetry.note(nowPs, to, event);
    }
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
