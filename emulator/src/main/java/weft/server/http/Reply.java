package weft.server.http;

import java.nio.charset.StandardCharsets;
import weft.output.text.Json;

/** An answer to a request. It is {@code stored} if it is a file of a run folder. */
public record Reply(int status, String contentType, byte[] body, boolean stored) {
  public Reply(int status, String contentType, byte[] body) {
    this(status, contentType, body, false);
  }

  /** The body of every answer that is not a success. */
  public record Failure(String error) {}

  public static Reply json(int status, Object value) {
    return new Reply(
        status, "application/json", (Json.compact(value) + "\n").getBytes(StandardCharsets.UTF_8));
  }

  public static Reply json(Object value) {
    return json(200, value);
  }

  public static Reply text(String contentType, String text) {
    return new Reply(200, contentType + "; charset=utf-8", text.getBytes(StandardCharsets.UTF_8));
  }

  static Reply error(int status, String cause) {
    return json(status, new Failure(cause));
  }
}
