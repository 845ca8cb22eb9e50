package weft.runtime.control;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import weft.engine.core.ShardSample;
import weft.engine.plan.RunPlan;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.ShardPlacement;
import weft.units.Time;

/**
 * A run to be started.
 *
 * @param live whether it is sampled, and may be given faults on the way
 * @param holdAtPs when its clock first stops; never, if it goes on
 */
public record RunRequest(
    RunPlan plan,
    ShardPlacement.Chooser chooser,
    boolean live,
    Listener listener,
    Optional<Keeper> keeper,
    long holdAtPs) {
  /** A run that does not outlive this JVM. */
  public RunRequest(RunPlan plan, ShardPlacement.Chooser chooser, boolean live, Listener listener) {
    this(plan, chooser, live, listener, Optional.empty(), Time.NEVER_PS);
  }

  /** Keeps a run's latest save beyond the life of this JVM. */
  public interface Keeper {
    Optional<RunMessage.Saved> kept();

    /** Must not block. The answer fails if the save could not be kept. */
    CompletableFuture<Void> keep(RunMessage.Saved saved);
  }

  /** Is told of a run's progress on one of the cluster's threads, which it must not block. */
  public interface Listener {
    /** Called a few times a second. */
    default void onProgress(RunMessage.Progress progress) {}

    /** Every shard's part of one sample of a live run. The last is {@code overall}. */
    default void onSample(List<ShardSample> parts, boolean overall) {}

    /** The counters of the ports: when they were asked for, and at the end of a live run. */
    default void onCounts(RunMessage.Counted counts) {}

    /** The run begins on these members. After a loss it goes on from a save, and catches up. */
    default void onStart(ShardPlacement placement, long fromPs) {}

    /** The run has been saved or, with a cause, could not be. Any thread may call this. */
    default void onSave(Optional<String> failure) {}

    /** A member that held shards of the run has died. */
    default void onLoss(String member) {}
  }
}
