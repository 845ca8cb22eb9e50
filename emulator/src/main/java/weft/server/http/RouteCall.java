package weft.server.http;

import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.regex.Matcher;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;

/** A request that has found its route. */
public final class RouteCall {
  private static final long BODY_MILLIS = 60_000;
  private static final int LONGEST_KEY = 255;

  private final HttpRequest request;
  private final Matcher path;
  private final ActorSystem system;

  RouteCall(HttpRequest request, Matcher path, ActorSystem system) {
    this.request = request;
    this.path = path;
    this.system = system;
  }

  /** What a group of the route's path matched, counted from 1. */
  public String part(int group) {
    return path.group(group);
  }

  /** A query parameter, read by one of the parsers of {@link Values}. */
  public <T> T query(String name, Function<String, T> parser, String otherwise) {
    try {
      return parser.apply(request.getUri().query().get(name).orElse(otherwise));
    } catch (BadValueException e) {
      throw e.at("the query", name);
    }
  }

  /** The request's {@code Idempotency-Key}. */
  public Optional<String> key() {
    Optional<String> key = request.getHeader("Idempotency-Key").map(HttpHeader::value);
    if (key.filter(text -> text.isEmpty() || text.length() > LONGEST_KEY).isPresent()) {
      throw new BadInputException(
          "Idempotency-Key", "it must have 1 to " + LONGEST_KEY + " characters");
    }
    return key;
  }

  /** Its method, path and query. */
  public String target() {
    return request.method().value() + " " + request.getUri().toRelative();
  }

  public boolean hasType(String mediaType) {
    return request.entity().getContentType().toString().startsWith(mediaType);
  }

  /** The body as text, whatever type it claims. */
  public TextFile body(String name, int maxMebibytes) {
    long maxBytes = (long) maxMebibytes << 20;
    try {
      return TextFile.of(
          name,
          request
              .entity()
              .withSizeLimit(maxBytes)
              .toStrict(BODY_MILLIS, maxBytes, system)
              .toCompletableFuture()
              .join()
              .getData()
              .toArray());
    } catch (CompletionException e) {
      if (e.getCause() instanceof TimeoutException) {
        throw new BadInputException(name, "the body took over a minute to arrive");
      }
      throw new RefusedRequestException(
          RefusedRequestException.Reason.TOO_LARGE,
          name + ": the body is over the limit of " + maxMebibytes + " MiB, or was cut off");
    }
  }
}
