package weft.server.http;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/**
 * Gives a request that comes again with its {@code Idempotency-Key} the answer that it had. What
 * creates something is not kept here: its key is stored with what it created.
 */
final class KeyedReplies {
  private static final int MOST_KEPT = 10_000;
  private static final int CREATED = 201;

  private final Cache<List<String>, Reply> kept =
      CacheBuilder.newBuilder().maximumSize(MOST_KEPT).build();

  /** A retry waits for the first try, should that still be under way. */
  private final Interner<String> locks = Interners.newWeakInterner();

  Reply answer(RouteCall call, Function<RouteCall, Reply> handler) {
    Optional<String> key = call.key();
    if (key.isEmpty()) {
      return handler.apply(call);
    }
    List<String> request = List.of(key.get(), call.target());
    synchronized (locks.intern(key.get())) {
      Reply reply =
          Objects.requireNonNullElseGet(kept.getIfPresent(request), () -> handler.apply(call));
      if (reply.status() != CREATED) {
        kept.put(request, reply);
      }
      return reply;
    }
  }
}
