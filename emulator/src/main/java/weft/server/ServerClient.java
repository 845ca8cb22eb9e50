package weft.server;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import weft.input.BadInputException;
import weft.input.Words;
import weft.output.text.Json;
import weft.scenario.spec.ScenarioSource;
import weft.server.http.Reply;
import weft.server.http.TokenFiles;
import weft.server.live.FaultView;
import weft.server.live.RunStatus;

/** Calls a server's routes. Whatever the server refuses is bad input. */
public final class ServerClient {
  private static final Duration CONNECT = Duration.ofSeconds(5);
  private static final Duration ANSWER = Duration.ofMinutes(6);
  private static final long POLL_MILLIS = 200;
  private static final Duration PUBLISHING = Duration.ofSeconds(2);
  private static final int UNAUTHORIZED = 401;
  static final int NOT_NOW = 503;

  private final HttpClient http;
  private final URI server;
  private final Optional<String> givenToken;
  private volatile boolean hasHadToken;

  /** A run that the server has queued. */
  public record Submitted(String id) {}

  /**
   * {@code address} is a URL, or a host and port.
   *
   * @param token empty for the one that this user's server at that address has made
   * @param trust empty for the authorities that Java trusts
   */
  public ServerClient(String address, Optional<String> token, Optional<SSLContext> trust) {
    this.givenToken = token;
    HttpClient.Builder builder =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(CONNECT);
    trust.ifPresent(builder::sslContext);
    http = builder.build();
    try {
      server =
          new URI((address.contains("://") ? address : "http://" + address).replaceFirst("/+$", ""))
              .parseServerAuthority();
    } catch (URISyntaxException e) {
      throw notAnAddress(address);
    }
    if (server.getHost() == null
        || !server.getScheme().matches("https?")
        || server.getPort() > 0xffff) {
      throw notAnAddress(address);
    }
  }

  public String url() {
    return server.toString();
  }

  public String submit(ScenarioSource source) {
    return parse(
            call(
                post("/api/runs", bodyOf(source, Function.identity()))
                    .header("Content-Type", Submissions.TYPE)),
            Submitted.class)
        .id();
  }

  public List<RunStatus> list() {
    return List.of(parse(call(request("/api/runs")), RunStatus[].class));
  }

  public RunStatus status(String id) {
    return parse(call(request(run(id))), RunStatus.class);
  }

  /** Waits until a run is over, and shows each status on the way. */
  public RunStatus awaitEnd(String id, Consumer<RunStatus> watcher) {
    RunStatus status = status(id);
    while (!status.over()) {
      watcher.accept(status);
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(POLL_MILLIS));
      status = status(id);
    }
    return status;
  }

  /** The names of the files in a run's folder. */
  public List<String> filesOf(String id) {
    return List.of(parse(read(id, "files"), String[].class));
  }

  /** The text of one of a run's routes, such as {@code result}. */
  public String read(String id, String route) {
    return call(request(run(id) + "/" + route));
  }

  /** Posts to {@code pause}, {@code resume} or {@code cancel}. */
  public RunStatus steer(String id, String verb) {
    return parse(call(post(run(id) + "/" + verb, "")), RunStatus.class);
  }

  public RunStatus rename(String id, String name) {
    return steer(id, "rename?name=" + URLEncoder.encode(name, StandardCharsets.UTF_8));
  }

  public RunStatus delete(String id) {
    return parse(call(request(run(id)).DELETE()), RunStatus.class);
  }

  public FaultView inject(String id, String fault) {
    return parse(call(post(run(id) + "/faults", fault)), FaultView.class);
  }

  public FaultView repair(String id, int fault) {
    return parse(call(post(run(id) + "/faults/" + fault + "/repair", "")), FaultView.class);
  }

  /** The server learns the name of a scenario's file, and not its folder. */
  static String bodyOf(ScenarioSource source, Function<ScenarioSource, ?> wrap) {
    String body =
        Json.compact(
            wrap.apply(
                new ScenarioSource(
                    Path.of(source.name()).getFileName().toString(),
                    source.text(),
                    source.files())));
    if (body.length() > Submissions.MEBIBYTES << 20) {
      throw new BadInputException(
          source.name(),
          "with its files it is over a server's limit of " + Submissions.MEBIBYTES + " MiB");
    }
    return body;
  }

  /** The {@link Build} of a server that takes tasks. */
  String build() {
    String build = parse(call(request("/api/cluster")), ClusterInfo.class).build();
    if (build == null) {
      throw new BadInputException(
          url(),
          "this is weft run --serve or an earlier release, and takes no tasks; use weft serve of"
              + " this release");
    }
    return build;
  }

  Optional<String> token() {
    return givenToken.or(
        () ->
            TokenFiles.find(
                server.getHost(),
                server.getPort() >= 0
                    ? server.getPort()
                    : server.getScheme().equals("https") ? 443 : 80));
  }

  /** One request, whatever its answer. */
  HttpResponse<String> exchange(String method, String path, String body) throws IOException {
    return exchange(request(path).method(method, HttpRequest.BodyPublishers.ofString(body)));
  }

  <T> T parse(HttpResponse<String> response, Class<T> type) {
    return parse(textOf(response), type);
  }

  /** Throws an IOException while no server answers. */
  ClusterInfo cluster() throws IOException {
    return parse(send(request("/api/cluster").timeout(CONNECT.multipliedBy(2))), ClusterInfo.class);
  }

  /** This host's address on the way to the server. No packet is sent. */
  InetAddress ownAddress() throws IOException {
    try (DatagramSocket socket = new DatagramSocket()) {
      socket.connect(new InetSocketAddress(InetAddress.getByName(server.getHost()), 1));
      return socket.getLocalAddress();
    }
  }

  private static String run(String id) {
    return "/api/runs/" + URLEncoder.encode(id, StandardCharsets.UTF_8);
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(server + path)).timeout(ANSWER);
  }

  private HttpRequest.Builder post(String path, String body) {
    return request(path).POST(HttpRequest.BodyPublishers.ofString(body));
  }

  private String call(HttpRequest.Builder request) {
    try {
      return send(request);
    } catch (IOException e) {
      throw new BadInputException(
          url(),
          "no server answers here; start one with weft serve, or name it with --server (with"
              + " https:// if it has a certificate)");
    }
  }

  private String send(HttpRequest.Builder request) throws IOException {
    long deadlineNanos = System.nanoTime() + ANSWER.toNanos();
    HttpResponse<String> response = exchange(request);
    // Such an answer says that nothing was changed.
    while (response.statusCode() == NOT_NOW && System.nanoTime() < deadlineNanos) {
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(POLL_MILLIS));
      response = exchange(request);
    }
    return textOf(response);
  }

  private HttpResponse<String> exchange(HttpRequest.Builder request) throws IOException {
    Optional<String> token = token();
    HttpResponse<String> response = exchange(request, token);
    if (response.statusCode() != UNAUTHORIZED || token.isPresent()) {
      hasHadToken |= token.isPresent();
      return response;
    }
    // A server that has just begun to listen may have yet to leave its token.
    if (hasHadToken) {
      throw new IOException("it has not left its token");
    }
    Uninterruptibles.sleepUninterruptibly(PUBLISHING);
    return exchange(request, token());
  }

  private HttpResponse<String> exchange(HttpRequest.Builder request, Optional<String> token)
      throws IOException {
    HttpRequest.Builder own = request.copy();
    token.ifPresent(secret -> own.header("Authorization", "Bearer " + secret));
    try {
      return http.send(own.build(), HttpResponse.BodyHandlers.ofString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(e);
    } catch (IOException e) {
      if (Throwables.getCausalChain(e).stream().anyMatch(CertificateException.class::isInstance)) {
        throw new BadInputException(
            url(),
            "its certificate is not trusted ("
                + Throwables.getRootCause(e).getMessage()
                + "); name its authority's with --ca FILE, and use a host name that it has");
      }
      throw e;
    }
  }

  private String textOf(HttpResponse<String> response) {
    if (response.statusCode() / 100 != 2) {
      throw new BadInputException(
          url(),
          String.valueOf(parse(response.body(), Reply.Failure.class).error())
              .replaceAll("\\p{Cc}", " "));
    }
    return response.body();
  }

  private <T> T parse(String json, Class<T> type) {
    try {
      return Json.read(json, type);
    } catch (IOException e) {
      throw new BadInputException(url(), "what answers here is not a Weft server");
    }
  }

  private static BadInputException notAnAddress(String address) {
    return new BadInputException(
        Words.quote(address),
        "this is not a server's address, such as 127.0.0.1:8080 or http://head-node:8080");
  }
}
