package weft.server.http;

import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * A method and a path, and what answers them. A handler may block.
 *
 * @param open whether it needs no token
 */
public record Route(String method, Pattern path, boolean open, Function<RouteCall, Reply> handler) {
  public static Route get(String path, Function<RouteCall, Reply> handler) {
    return new Route("GET", Pattern.compile(path), false, handler);
  }

  public static Route post(String path, Function<RouteCall, Reply> handler) {
    return new Route("POST", Pattern.compile(path), false, handler);
  }

  public static Route delete(String path, Function<RouteCall, Reply> handler) {
    return new Route("DELETE", Pattern.compile(path), false, handler);
  }

  /** This route, without the need for a token. */
  public Route opened() {
    return new Route(method, path, true, handler);
  }
}
