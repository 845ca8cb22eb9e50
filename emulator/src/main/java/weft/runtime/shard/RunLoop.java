package weft.runtime.shard;

import java.time.Duration;
import java.util.Optional;
import weft.runtime.exchange.RunMessage;

/** What a shard's entity does for its run. */
interface RunLoop {
  void onRunMessage(int from, RunMessage runMessage);

  /**
   * Works while it can. Returns when to be called again, unless it waits for a message or is done.
   */
  Optional<Duration> advance();

  /** The entity is stopping. */
  default void close() {}
}
