package weft.cluster;

import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;
import weft.engine.Sample;
import weft.scenario.ScenarioSource;

/**
 * A run that is under way, and the means to steer it. When it loses a member it starts again on the
 * others; being deterministic, it comes to the same end.
 */
public final class Run {
  private static final int MOST_LOSSES = 32;

  private final Member member;
  private final RunRequest request;
  private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  private ScenarioSource source;
  private @Nullable ActorRef<Message> coordinator;
  private CompletableFuture<Long> holding = new CompletableFuture<>();
  private int orders;
  private boolean held;
  private boolean cancelled;
  private double pace;
  private int losses;
  private long furthestPs;
  private long catchUpPs;
  private long sampledPs = -1;

  Run(Member member, RunRequest request) {
    this.member = member;
    this.request = request;
    this.source = request.scenario().source();
    this.pace = request.scenario().engine().pace();
  }

  /** It fails with an {@link EngineException}, or with what the crew's picker throws. */
  public CompletableFuture<Outcome> outcome() {
    return outcome;
  }

  /** Stops the clock, and waits until it stands. Returns the time; empty if the run ended first. */
  public OptionalLong hold() {
    CompletableFuture<Long> answer = new CompletableFuture<>();
    synchronized (this) {
      holding = answer;
      held = true;
      order();
    }
    CompletableFuture.anyOf(answer, outcome).exceptionally(failure -> failure).join();
    return answer.isDone() ? OptionalLong.of(answer.join()) : OptionalLong.empty();
  }

  public synchronized void release() {
    held = false;
    order();
  }

  /** Gives a held run a scenario whose faults differ only after the time that it stands at. */
  public synchronized void amend(ScenarioSource amended) {
    source = amended;
    tell(new Parcel.Amend(amended.text()));
  }

  /** As {@link #amend}, for a run that has looked ahead: it starts again, and catches up. */
  public synchronized void replay(ScenarioSource amended) {
    source = amended;
    tell(new Parcel.Release());
    begin();
  }

  /** Sets the wall seconds per emulated second, at least. */
  public synchronized void setPace(double wallPerEmulated) {
    pace = wallPerEmulated;
    order();
  }

  public synchronized void cancel() {
    cancelled = true;
    order();
  }

  synchronized void begin() {
    catchUpPs = furthestPs;
    coordinator = member.coordinate(this);
    order();
  }

  RunRequest request() {
    return request;
  }

  List<Seat> seats() {
    return member.seats();
  }

  synchronized ScenarioSource source() {
    return source;
  }

  /** What has been shown as past stays so, even while a replay is still on its way there. */
  synchronized void onHeld(Parcel.Held answer) {
    furthestPs = Math.max(furthestPs, answer.nowPs());
    if (answer.number() == orders) {
      holding.complete(furthestPs);
    }
  }

  void onProgress(long nowPs, long deliveredBytes) {
    if (reach(nowPs)) {
      request.listener().onProgress(nowPs, deliveredBytes);
    }
  }

  /** Only the coordinator calls this. */
  void onSample(List<Sample> parts, boolean overall) {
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

  /** Returns whether the time is not one that a replay goes over again. */
  private synchronized boolean reach(long nowPs) {
    furthestPs = Math.max(furthestPs, nowPs);
    return nowPs >= catchUpPs;
  }

  private void order() {
    tell(new Parcel.Orders(++orders, held, cancelled, pace, catchUpPs));
  }

  private void tell(Parcel parcel) {
    Objects.requireNonNull(coordinator).tell(new Message.Local(Message.COORDINATOR, parcel));
  }
}
