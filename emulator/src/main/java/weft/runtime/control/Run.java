package weft.runtime.control;

import com.google.common.base.Throwables;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;
import weft.engine.core.ShardSample;
import weft.engine.plan.Forecast;
import weft.runtime.exchange.ActorMessage;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.ShardPlacement;
import weft.runtime.shard.EngineException;
import weft.scenario.spec.ScenarioSource;
import weft.units.Time;

/**
 * A run that is under way, and the means to steer it. If a member dies, the others go on from where
 * it was last saved. It is deterministic, so the result is the same.
 */
public final class Run {
  private static final int MOST_LOSSES = 32;

  /** A save needs room for a copy of the state, and for a table of its objects. */
  private static final double HEAP_TO_SAVE = 2.5;

  private final Member member;
  private final RunRequest request;
  private final CompletableFuture<RunOutcome> outcome = new CompletableFuture<>();
  private ScenarioSource source;
  private @Nullable ActorRef<ActorMessage> coordinator;
  private CompletableFuture<Long> holding = new CompletableFuture<>();
  private int steeringNumber;
  private boolean held;
  private boolean cancelled;
  private double pace;
  private RunMessage.@Nullable Saved saved;
  private int losses;
  private long furthestPs;
  private long catchUpPs;
  private long unpacedUntilPs;
  private long sampledPs = -1;
  private long holdAtPs;
  private CompletableFuture<Long> arrival = new CompletableFuture<>();
  private int counts;
  private CompletableFuture<RunMessage.Counted> counting = new CompletableFuture<>();

  Run(Member member, RunRequest request) {
    this.member = member;
    this.request = request;
    this.holdAtPs = request.holdAtPs();
    this.source = request.plan().scenario().source();
    this.pace = request.plan().scenario().engine().pace();
    this.saved = request.keeper().flatMap(RunRequest.Keeper::kept).orElse(null);
    this.furthestPs = saved == null ? 0 : saved.nowPs();
  }

  /** Fails with an {@link EngineException}, or with what the request's chooser throws. */
  public CompletableFuture<RunOutcome> outcome() {
    return outcome;
  }

  /**
   * Stops the clock, and waits a while for that. Returns the emulated time; empty if the run has
   * ended, or has yet to stop.
   */
  public OptionalLong hold(Duration patience) {
    CompletableFuture<Long> answer = new CompletableFuture<>();
    synchronized (this) {
      holding = answer;
      held = true;
      sendSteering();
    }
    return await(answer, patience).map(OptionalLong::of).orElseGet(OptionalLong::empty);
  }

  /**
   * Lets the clock go at full speed to a time, and stop there. With never, it goes on at its pace.
   */
  public synchronized void holdAt(long ps) {
    endAdvance();
    holdAtPs = ps;
    release();
  }

  /** Forgets that time. A clock that is held stays so. */
  public synchronized void endAdvance() {
    arrival.complete(furthestPs);
    arrival = new CompletableFuture<>();
    holdAtPs = Time.NEVER_PS;
  }

  /** Completes when the clock has reached that time or got another, or when the run has ended. */
  public synchronized CompletableFuture<?> arrival() {
    return CompletableFuture.anyOf(arrival, outcome).exceptionally(failure -> failure);
  }

  /**
   * The counters of a live run's ports now; empty if it has ended, or does not answer in a while.
   */
  public Optional<RunMessage.Counted> count(Duration patience) {
    CompletableFuture<RunMessage.Counted> answer = new CompletableFuture<>();
    synchronized (this) {
      counting = answer;
      counts++;
      sendSteering();
    }
    return await(answer, patience);
  }

  synchronized void onCounted(RunMessage.Counted counted) {
    request.listener().onCounts(counted);
    counting.complete(counted);
  }

  private <T> Optional<T> await(CompletableFuture<T> answer, Duration patience) {
    CompletableFuture.anyOf(answer, outcome)
        .exceptionally(failure -> failure)
        .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    return Optional.ofNullable(answer.getNow(null));
  }

  public synchronized void release() {
    held = false;
    sendSteering();
  }

  /**
   * Replaces the scenario of a paused run. Its faults may differ only after the time of the pause.
   */
  public synchronized void amend(ScenarioSource amended) {
    source = amended;
    tell(new RunMessage.Amend(amended.text()));
  }

  /** Sets the wall seconds per emulated second, at least. */
  public synchronized void setPace(double wallPerEmulated) {
    pace = wallPerEmulated;
    sendSteering();
  }

  /** Ignores the pace until a time. */
  public synchronized void skipTo(long ps) {
    unpacedUntilPs = Math.max(unpacedUntilPs, ps);
    sendSteering();
  }

  public synchronized void cancel() {
    cancelled = true;
    sendSteering();
  }

  synchronized void begin() {
    catchUpPs = furthestPs;
    counts = 0;
    coordinator = member.coordinate(this);
    sendSteering();
  }

  synchronized void beginAnew() {
    saved = null;
    begin();
  }

  synchronized RunMessage.@Nullable Saved saved() {
    return saved;
  }

  /**
   * A save helps only if it outlives a JVM that holds shards. The listener hears if one would help,
   * and cannot be made.
   */
  boolean wantsSaves(ShardPlacement placement) {
    if (request.keeper().isEmpty() && placement.members().stream().allMatch(member::isSelf)) {
      return false;
    }
    boolean fits =
        request.plan().playsOperations()
            || placement.fullestHeap(HEAP_TO_SAVE * Forecast.of(request.plan()).heapBytes()) <= 1;
    if (!fits) {
      request.listener().onSave(Optional.of("the heap has no room for a copy of the run"));
    }
    return fits;
  }

  synchronized void onSaved(RunMessage.Saved latest) {
    saved = latest;
    var unused =
        request
            .keeper()
            .map(keeper -> keeper.keep(latest))
            .orElseGet(() -> CompletableFuture.completedFuture(null))
            .whenComplete(
                (done, failure) ->
                    request
                        .listener()
                        .onSave(
                            Optional.ofNullable(failure)
                                .map(cause -> Throwables.getRootCause(cause).toString())));
  }

  RunRequest request() {
    return request;
  }

  Member member() {
    return member;
  }

  synchronized ScenarioSource source() {
    return source;
  }

  /** The reported time never goes back, even while a replay is still catching up. */
  synchronized void onHeld(RunMessage.Held answer) {
    furthestPs = Math.max(furthestPs, answer.nowPs());
    if (answer.number() == steeringNumber) {
      holding.complete(furthestPs);
    }
    if (answer.nowPs() >= holdAtPs) {
      arrival.complete(furthestPs);
    }
  }

  void onProgress(RunMessage.Progress progress) {
    if (reach(progress.nowPs())) {
      request.listener().onProgress(progress);
    }
  }

  /** Only the coordinator calls this. */
  void onSample(List<ShardSample> parts, boolean overall) {
    long nowPs = parts.get(0).nowPs();
    reach(nowPs);
    if (overall || nowPs > sampledPs) {
      sampledPs = nowPs;
      request.listener().onSample(parts, overall);
    }
  }

  void onLoss(String name) {
    request.listener().onLoss(name);
    if (++losses > MOST_LOSSES) {
      outcome.completeExceptionally(
          new EngineException("the run lost a member over " + MOST_LOSSES + " times", false));
    } else {
      begin();
    }
  }

  /** Records the progress. Returns false while a replay is still catching up. */
  private synchronized boolean reach(long nowPs) {
    furthestPs = Math.max(furthestPs, nowPs);
    return nowPs >= catchUpPs;
  }

  private void sendSteering() {
    tell(
        new RunMessage.Steering(
            ++steeringNumber,
            held,
            cancelled,
            pace,
            Math.max(catchUpPs, unpacedUntilPs),
            holdAtPs,
            counts));
  }

  private void tell(RunMessage runMessage) {
    Objects.requireNonNull(coordinator)
        .tell(new ActorMessage.Local(ActorMessage.COORDINATOR, runMessage));
  }
}
