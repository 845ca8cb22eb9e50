package weft.runtime.shard;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import weft.engine.core.StateCodec;

/** Says when a run should be saved: every few seconds, unless that would slow it much. */
final class SaveTimer {
  /** Tests shorten it. */
  private static final long SHORTEST_NANOS = Long.getLong("weft.save-every-ms", 3000) * 1_000_000;

  private static final int TIME_PER_SAVE_COST = 20;

  /** What the first save is expected to cost, as measured on an all-reduce on 100,000 GPUs. */
  private static final long NANOS_PER_DEVICE = 230_000;

  private boolean wanted;
  private long dueNanos;
  private long lastCostNanos;

  SaveTimer(boolean wanted, int devices) {
    this.wanted = wanted;
    lastCostNanos = devices * NANOS_PER_DEVICE;
    waitAfter(lastCostNanos);
  }

  boolean isDue() {
    return wanted && System.nanoTime() >= dueNanos;
  }

  /**
   * Makes a save. A run that holds an extension's objects cannot be saved, and is not tried again.
   */
  Optional<List<byte[]>> time(Supplier<List<byte[]>> save) {
    long startedNanos = System.nanoTime();
    try {
      return Optional.of(save.get());
    } catch (StateCodec.UnsavableException e) {
      wanted = false;
      return Optional.empty();
    } finally {
      waitAfter(System.nanoTime() - startedNanos);
    }
  }

  /** One save can be slow by chance, as the first is, so the cheaper of the last two counts. */
  private void waitAfter(long costNanos) {
    dueNanos =
        System.nanoTime()
            + Math.max(SHORTEST_NANOS, TIME_PER_SAVE_COST * Math.min(costNanos, lastCostNanos));
    lastCostNanos = costNanos;
  }
}
