package weft.server.live;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.server.http.RefusedRequestException;

/**
 * Lets one change of a run happen at a time, and refuses a request that would have to wait long.
 */
final class Steering {
  /** A change waits this long for the run's clock to stop; less, while a member is silent. */
  private static final Duration LONGEST_HOLD = Duration.ofSeconds(10);

  private static final Duration BRIEF_HOLD = Duration.ofSeconds(2);

  private final String id;
  private final ReentrantLock lock = new ReentrantLock();
  private volatile @Nullable String waitingFor;

  Steering(String id) {
    this.id = id;
  }

  void waitFor(@Nullable String what) {
    waitingFor = what;
  }

  Optional<String> waitingFor() {
    return Optional.ofNullable(waitingFor);
  }

  Duration patience() {
    return waitingFor == null ? LONGEST_HOLD : BRIEF_HOLD;
  }

  /** For a request. */
  @CanIgnoreReturnValue
  <T> T steer(Supplier<T> action) {
    if (!Uninterruptibles.tryLockUninterruptibly(lock, patience().plus(BRIEF_HOLD))) {
      throw notNow();
    }
    try {
      return action.get();
    } finally {
      lock.unlock();
    }
  }

  /** For the run's own thread, which waits without limit. */
  @CanIgnoreReturnValue
  <T> T locked(Supplier<T> action) {
    lock.lock();
    try {
      return action.get();
    } finally {
      lock.unlock();
    }
  }

  RefusedRequestException notNow() {
    return new RefusedRequestException(
        RefusedRequestException.Reason.NOT_NOW,
        "run "
            + id
            + " waits for "
            + waitingFor().orElse("its members")
            + "; nothing was changed, so try again");
  }
}
