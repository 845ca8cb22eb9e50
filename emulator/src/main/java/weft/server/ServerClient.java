package weft.server;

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
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import weft.input.BadInputException;
import weft.input.Words;
import weft.output.text.Json;
import weft.scenario.spec.ScenarioSource;
import weft.server.http.Reply;
import weft.server.live.FaultView;
import weft.server.live.RunStatus;

/** Calls a server's routes. Whatever the server refuses is bad input. */
public final class ServerClient {
  private static final Duration CONNECT = Duration.ofSeconds(5);
  private static final Duration ANSWER = Duration.ofMinutes(6);
  private static final long POLL_MILLIS = 200;
  private static final int NOT_NOW = 503;

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(CONNECT).build();
  private final URI server;
  private final Optional<String> token;

  /** A run that the server has queued. */
  public record Submitted(String id) {}

  /** {@code address} is a URL, or a host and port. */
  public ServerClient(String address, Optional<String> token) {
    this.token = token;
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

  /** The server learns the name of the scenario's file, and not its folder. */
  public String submit(ScenarioSource source) {
    String body =
        Json.compact(
            new ScenarioSource(
                Path.of(source.name()).getFileName().toString(), source.text(), source.files()));
    if (body.length() > RunRoutes.SUBMISSION_MEBIBYTES << 20) {
      throw new BadInputException(
          source.name(),
          "with its files it is over a server's limit of "
              + RunRoutes.SUBMISSION_MEBIBYTES
              + " MiB");
    }
    return parse(
            call(post("/api/runs", body).header("Content-Type", RunRoutes.SUBMISSION_TYPE)),
            Submitted.class)
        .id();
  }

  public List<RunStatus> list() {
    return List.of(parse(call(request("/api/runs")), RunStatus[].class));
  }

  public RunStatus status(String id) {
    return parse(call(request(run(id))), RunStatus.class);
  }

  /** Waits until a run is over. */
  public RunStatus awaitEnd(String id) {
    RunStatus status = status(id);
    while (!status.over()) {
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(POLL_MILLIS));
      status = status(id);
    }
    return status;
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
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(server + path)).timeout(ANSWER);
    token.ifPresent(secret -> request.header("Authorization", "Bearer " + secret));
    return request;
  }

  private HttpRequest.Builder post(String path, String body) {
    return request(path).POST(HttpRequest.BodyPublishers.ofString(body));
  }

  private String call(HttpRequest.Builder request) {
    try {
      return send(request);
    } catch (IOException e) {
      throw new BadInputException(
          url(), "no server answers here; start one with weft serve, or name it with --server");
    }
  }

  private String send(HttpRequest.Builder request) throws IOException {
    HttpResponse<String> response;
    try {
      long deadlineNanos = System.nanoTime() + ANSWER.toNanos();
      response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
      // Such an answer says that nothing was changed.
      while (response.statusCode() == NOT_NOW && System.nanoTime() < deadlineNanos) {
        Thread.sleep(POLL_MILLIS);
        response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(e);
    }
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
