package weft.runtime.shard;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.engine.core.ParallelLoop;

/**
 * The calling thread and a pool. Each takes the next task that is left, so nobody waits for a
 * thread that has not woken.
 */
public final class ShardThreads implements ParallelLoop, AutoCloseable {
  /** Waking a parked thread takes as long as a small round, so the caller first yields so often. */
  private static final int SPINS = 400;

  private final @Nullable ForkJoinPool pool;

  /** The calling thread is one of the {@code threads}. */
  public ShardThreads(int threads) {
    pool = threads > 1 ? new ForkJoinPool(threads - 1) : null;
  }

  @Override
  @SuppressWarnings("ThreadPriorityCheck")
  public void run(int count, IntConsumer each) {
    if (pool == null) {
      IntStream.range(0, count).forEach(each);
      return;
    }
    List<FutureTask<Void>> tasks =
        IntStream.range(0, count)
            .mapToObj(index -> new FutureTask<Void>(() -> each.accept(index), null))
            .toList();
    // A task that another thread has begun returns at once.
    Runnable takeEach = () -> tasks.forEach(FutureTask::run);
    for (int helper = 0; helper < Math.min(pool.getParallelism(), count - 1); helper++) {
      pool.execute(takeEach);
    }
    takeEach.run();
    Throwable failure = null;
    for (FutureTask<Void> task : tasks) {
      for (int spins = 0; spins < SPINS && !task.isDone(); spins++) {
        Thread.yield();
      }
      try {
        Uninterruptibles.getUninterruptibly(task);
      } catch (ExecutionException e) {
        failure = e.getCause();
      }
    }
    if (failure != null) {
      Throwables.throwIfUnchecked(failure);
    }
  }

  @Override
  public void close() {
    if (pool != null) {
      pool.shutdown();
    }
  }
}
