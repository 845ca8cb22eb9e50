package weft.server.live;

import com.google.common.hash.Hashing;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import weft.server.http.RefusedRequestException;

/**
 * What a request with an {@code Idempotency-Key} has created.
 *
 * @param request a hash of its target and body
 * @param fault the number of the fault, if it was an injection
 */
public record Receipt(String key, String request, @Nullable Integer fault) {
  public static Receipt of(String key, String target, String body) {
    return new Receipt(
        key,
        Hashing.sha256().hashString(target + "\n" + body, StandardCharsets.UTF_8).toString(),
        null);
  }

  Receipt forFault(int number) {
    return new Receipt(key, request, number);
  }

  /** Refuses a request that has this receipt's key, and is another. */
  public void requireSame(Receipt again) {
    if (!again.request.equals(request)) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.KEY_REUSED,
          "this Idempotency-Key was used for another request; take a new key for each");
    }
  }
}
