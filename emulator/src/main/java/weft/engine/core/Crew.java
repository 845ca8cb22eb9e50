package weft.engine.core;

import com.google.common.base.Throwables;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Threads that do numbered tasks together with the one that asks. Each takes the next task that is
 * left, so more tasks than threads even out, and nobody waits for a helper that has not woken.
 */
public final class Crew implements AutoCloseable {
  /** Waking a parked thread takes as long as a small round, so a thread first spins so often. */
  private static final int SPINS = 400;

  private final List<Thread> helpers;
  private final AtomicInteger untaken = new AtomicInteger();
  private final AtomicInteger unfinished = new AtomicInteger();
  private volatile IntConsumer task = index -> {};
  private volatile Thread asker = Thread.currentThread();
  private volatile @Nullable Throwable failure;
  private volatile boolean closed;

  /** The asking thread is one of the {@code threads}. */
  public Crew(int threads) {
    helpers =
        IntStream.range(1, threads)
            .mapToObj(number -> new Thread(this::help, "weft-shards-" + number))
            .toList();
    for (Thread helper : helpers) {
      helper.setDaemon(true);
      helper.start();
    }
  }

  /** Does the tasks below a count, and returns when all are done. Throws what one of them threw. */
  public void run(int count, IntConsumer each) {
    task = each;
    asker = Thread.currentThread();
    unfinished.set(count);
    untaken.set(count);
    for (int i = 0; i < Math.min(helpers.size(), count - 1); i++) {
      LockSupport.unpark(helpers.get(i));
    }
    work();
    for (long waits = 0; unfinished.get() > 0; waits++) {
      pause(waits);
    }
    Throwable cause = failure;
    if (cause != null) {
      failure = null;
      Throwables.throwIfUnchecked(cause);
    }
  }

  /** Makes so many things at once. */
  public <T> List<T> make(int count, IntFunction<T> maker) {
    AtomicReferenceArray<T> made = new AtomicReferenceArray<>(count);
    run(count, index -> made.set(index, maker.apply(index)));
    return IntStream.range(0, count)
        .mapToObj(made::get)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  @Override
  public void close() {
    closed = true;
    helpers.forEach(LockSupport::unpark);
  }

  private void help() {
    for (long waits = 0; !closed; ) {
      if (untaken.get() > 0) {
        work();
        waits = 0;
      } else {
        pause(waits++);
      }
    }
  }

  private void work() {
    for (int index = untaken.decrementAndGet(); index >= 0; index = untaken.decrementAndGet()) {
      try {
        task.accept(index);
      } catch (RuntimeException | Error e) {
        failure = e;
      }
      if (unfinished.decrementAndGet() == 0) {
        LockSupport.unpark(asker);
      }
    }
  }

  /** It yields: with more threads than cores, a plain spin would starve the one that is awaited. */
  @SuppressWarnings("ThreadPriorityCheck")
  private static void pause(long waits) {
    if (waits < SPINS) {
      Thread.yield();
    } else {
      LockSupport.park();
    }
  }
}
