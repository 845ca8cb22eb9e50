package weft.server.http;

import com.google.common.net.InetAddresses;
import com.typesafe.config.ConfigFactory;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.http.javadsl.ConnectionContext;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.ServerBuilder;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import weft.input.BadInputException;
import weft.input.Words;

/** Answers HTTP on one port. */
public final class HttpServer implements AutoCloseable {

  /** Nothing but this server's own files can run in, style or frame the page. */
  private static final String OWN_FILES =
      "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

  /** A stored file may style itself, and can do nothing else. */
  private static final String STORED_FILE =
      "sandbox; default-src 'none'; style-src 'unsafe-inline'";

  private static final List<HttpHeader> HEADERS =
      List.of(
          RawHeader.create("X-Content-Type-Options", "nosniff"),
          RawHeader.create("Cache-Control", "no-store"));

  private final ActorSystem system;

  /** A request that waits must not hold up the others. The connections are limited. */
  private final ExecutorService handlers = Executors.newCachedThreadPool();

  private final KeyedReplies replies = new KeyedReplies();
  private final ListenAddress address;
  private final AccessControl guard;
  private final List<Route> routes;
  private final int port;

  public HttpServer(ListenAddress address, List<Route> routes) {
    this.address = address;
    this.guard = new AccessControl(address.token());
    this.routes = routes;
    system = ActorSystem.create("weft-http", ConfigFactory.load("weft/pekko/http.conf"));
    // The library would log a failure that the message below explains.
    system.eventStream().setLogLevel(Integer.MIN_VALUE);
    try {
      ServerBuilder plain =
          Http.get(system).newServerAt(address.host().getHostAddress(), address.port());
      port =
          address
              .tls()
              .map(tls -> plain.enableHttps(ConnectionContext.httpsServer(tls)))
              .orElse(plain)
              .bind(
                  (HttpRequest request) ->
                      CompletableFuture.supplyAsync(() -> respond(answer(request)), handlers))
              .toCompletableFuture()
              .join()
              .localAddress()
              .getPort();
    } catch (CompletionException e) {
      close();
      throw new BadInputException(
          address.host().getHostAddress() + ":" + address.port(),
          "cannot listen here: the port is taken, or the address is not this host's; choose another"
              + " --port");
    }
  }

  public int port() {
    return port;
  }

  public String url() {
    return (address.tls().isPresent() ? "https://" : "http://")
        + InetAddresses.toUriString(address.reachable())
        + ":"
        + port;
  }

  @Override
  public void close() {
    system.terminate();
    handlers.shutdown();
    system.getWhenTerminated().toCompletableFuture().join();
  }

  private Reply answer(HttpRequest request) {
    String path = request.getUri().path();
    List<Route> found =
        routes.stream().filter(route -> route.path().matcher(path).matches()).toList();
    Optional<Reply> refusal = guard.refusal(request, found.stream().anyMatch(Route::open));
    if (refusal.isPresent()) {
      return refusal.get();
    }
    for (Route route : found) {
      Matcher parts = route.path().matcher(path);
      if (route.method().equals(request.method().value()) && parts.matches()) {
        return handle(route, new RouteCall(request, parts, system));
      }
    }
    return found.isEmpty()
        ? Reply.error(404, "there is no route " + Words.quote(path))
        : Reply.error(
            405,
            Words.quote(path)
                + " takes "
                + found.stream().map(Route::method).collect(Collectors.joining(" or ")));
  }

  private Reply handle(Route route, RouteCall call) {
    try {
      return route.method().equals("GET")
          ? route.handler().apply(call)
          : replies.answer(call, route.handler());
    } catch (BadInputException e) {
      return Reply.error(400, String.valueOf(e.getMessage()));
    } catch (RefusedRequestException e) {
      int status =
          switch (e.kind()) {
            case UNKNOWN -> 404;
            case WRONG_STATE -> 409;
            case TOO_LARGE -> 413;
            case TOO_MANY -> 429;
            case KEY_REUSED -> 422;
            case DAMAGED -> 500;
            case NOT_NOW -> 503;
            case NO_ROOM -> 507;
          };
      return Reply.error(status, String.valueOf(e.getMessage()));
    } catch (RuntimeException | OutOfMemoryError e) {
      e.printStackTrace();
      return Reply.error(500, "a fault of Weft's own; the server's log has the details");
    }
  }

  private static HttpResponse respond(Reply reply) {
    HttpResponse response =
        HttpResponse.create()
            .withStatus(reply.status())
            .withHeaders(HEADERS)
            .addHeader(
                RawHeader.create(
                    "Content-Security-Policy", reply.stored() ? STORED_FILE : OWN_FILES))
            .withEntity(ContentTypes.parse(reply.contentType()), reply.body());
    return reply.status() == 401
        ? response.addHeader(RawHeader.create("WWW-Authenticate", "Bearer"))
        : response;
  }
}
